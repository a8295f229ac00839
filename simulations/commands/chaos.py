"""`corrobit-sim chaos`."""

from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, SeedOption, print_json, print_table


def chaos(
    seed: SeedOption = 0,
    faults: Annotated[int, typer.Option(min=1, max=200, help="How many to deal.")] = 100,
    lying_disk: Annotated[
        bool, typer.Option("--lying-disk", help="Lose commits in each database crash. Must fail.")
    ] = False,
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder to leave all logs in.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Kill, pause and cut off real replicas and nodes. Exits with 1 if that loses or repeats."""
    from simulations.chaos.run import run

    if keep:
        keep.mkdir(parents=True)
    report = run(seed, faults, lying_disk, keep and keep.resolve())
    if as_json:
        print_json(report)
    else:
        print_table(list(report), [list(report.values())])
    if report["lost"] or report["repeated"]:
        raise typer.Exit(1)
