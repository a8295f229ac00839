"""`corrobit-sim conform`."""

from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, PlaintextFlag, print_json, print_table


def conform(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="From `corrobit init`.")],
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Overrides `listen:`.")
    ] = None,
    wait: Annotated[
        str,
        typer.Option(
            metavar="DURATION", help="How long to wait for the node to dial, and to raise a bit."
        ),
    ] = "60s",
    plaintext: PlaintextFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Stand in for the coordinator, and say what a node gets wrong. Exits with 1 on a fault."""
    import asyncio

    from coordinator.federation import Federation
    from corrobit.address import Address
    from corrobit.times import parse_duration
    from simulations.conform import trial

    federation = Federation.load(folder)
    address = Address.parse(listen or federation.settings.listen)
    findings = asyncio.run(trial.conform(federation, address, plaintext, parse_duration(wait)))
    if as_json:
        for finding in findings:
            print_json(finding._asdict())
    else:
        print_table(["the node", "outcome", "fault"], findings)
    if any(finding.fault for finding in findings):
        raise typer.Exit(1)
