"""`corrobit-sim pdm`."""

from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, print_json, print_table
from corrobit.times import parse_duration, parse_time


def pdm(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds PdM_errors.csv and PdM_failures.csv.")
    ],
    split: Annotated[
        str, typer.Option(metavar="TIME", help="Learn before this, and test after it.")
    ] = "2015-07-01",
    horizon: Annotated[
        str,
        typer.Option(metavar="DURATION", help="A warning is right if the failure follows in this."),
    ] = "48h",
    alone: Annotated[bool, typer.Option(help="Also try each vendor on its own.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Learn precursors on Microsoft's simulated Azure PdM data, and warn of later failures."""
    from coordinator.learning.scoring import COLUMNS
    from simulations import pdm

    outcomes = pdm.study(pdm.read(folder), parse_time(split), parse_duration(horizon), alone)
    learnt = outcomes[pdm.TOGETHER]
    warnings = {name: learnt.scores.by_failure[name] for name in learnt.signatures}
    if as_json:
        precursors = {
            name: {"present": learnt.signatures[name], **it.figures()}
            for name, it in warnings.items()
        }
        totals = {name: it.scores.warnings.figures() for name, it in outcomes.items()}
        print_json({"simulated": True, "precursors": precursors, "totals": totals})
        return
    rows = [[name, " ".join(learnt.signatures[name]), *it.cells()] for name, it in warnings.items()]
    if rows:
        print_table(["precursor", "bits", *COLUMNS], rows)
    else:
        print("No precursor was found. Try a later --split or another --horizon.")
    print()
    rows = [[name, *it.scores.warnings.cells()] for name, it in outcomes.items()]
    print_table(["warnings from", *COLUMNS], rows)
    print("\nThis data is simulated: Microsoft's generator planted the precursors.")
