"""`corrobit init` and `corrobit handout`."""

from pathlib import Path
from typing import Annotated

import typer

from coordinator.commands.options import HERE, FederationOption
from corrobit.cli import JsonFlag, print_json, print_made
from corrobit.errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The federation's folder.")],
    hosts: Annotated[
        list[str] | None,
        typer.Option("--host", help="A name or address that nodes dial. May be repeated."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a working federation, or add what one lacks. Your files are never overwritten."""
    from coordinator.setup.folder import initialise

    made = initialise(folder, hosts or ())
    if not made:
        raise InputError("is a whole federation already, so nothing was changed.", folder)
    print_made(made, as_json)
    if not as_json:
        print(f"\nNext: corrobit serve {folder}")


def handout(
    vendor: Annotated[str, typer.Argument(help="As in federation.yaml.")],
    path: FederationOption = HERE,
    as_json: JsonFlag = False,
) -> None:
    """Print what a vendor needs for its own file: its width, and the scope and failure ids."""
    import yaml

    from coordinator.federation import Federation
    from corrobit.text import require

    federation, vendor = Federation.load(path), vendor.lower()
    widths = federation.layout.widths
    require("vendor", vendor, widths)
    # Names and signatures stay with the operator, as do failures that the vendor never hears of.
    ids = [it.id for it in federation.declared.values() if federation.may_hear(vendor, it)]
    sheet = {
        "vendor": vendor,
        "bits": widths[vendor],
        "failures": sorted([0, *ids]),
        "scopes": list(federation.scopes),
    }
    if as_json:
        print_json(sheet)
    else:
        print(
            yaml.dump(sheet, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True), end=""
        )
