"""`corrobit serve` and `corrobit backup`."""

from pathlib import Path
from typing import Annotated

import typer

from coordinator.commands.options import HERE, FederationArgument, FederationOption
from corrobit.cli import JsonFlag, LogJsonFlag, PlaintextFlag, print_json, start_logging


def serve(
    named: FederationArgument = None,
    path: FederationOption = HERE,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="For nodes. Overrides `listen:`.")
    ] = None,
    plaintext: PlaintextFlag = False,
    log_json: LogJsonFlag = False,
) -> None:
    """Run the coordinator. SIGHUP reloads the federation; SIGTERM and Ctrl-C stop it."""
    import asyncio

    from coordinator.federation import Federation
    from coordinator.service.site import Site

    start_logging(log_json)
    # Every fault in the files, certificates and state folder shows before the slow imports.
    federation = Federation.load(path := named or path)
    with Site.claim(federation, listen, plaintext) as site:
        from coordinator.service import server

        asyncio.run(server.serve(path, federation, site))


def backup(
    target: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, for the copy.")],
    path: FederationOption = HERE,
    as_json: JsonFlag = False,
) -> None:
    """Copy the database, also while the coordinator runs."""
    from coordinator.federation.model import read_settings
    from coordinator.store import copying, database

    copying.backup(database.place_of(read_settings(path)), target)
    if as_json:
        print_json({"file": str(target), "bytes": target.stat().st_size})
    else:
        print(f"wrote {target}")
