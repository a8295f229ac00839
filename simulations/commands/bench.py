"""`corrobit-sim bench`."""

import importlib
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, SeedOption, print_json, print_table
from corrobit.errors import InputError
from simulations.bench import NAMES, Cases


def bench(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(NAMES)}.")],
    seed: SeedOption = 0,
    quick: Annotated[
        bool, typer.Option("--quick", help="Small input: a trial, not a figure.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure Corrobit side by side with a peer."""
    if name not in NAMES:
        raise InputError(f'"{name}" is no benchmark. Use one of: {", ".join(NAMES)}.')
    module = importlib.import_module(f"simulations.bench.{name}")
    run = getattr(module, "run_briefly", module.run) if as_json else module.run
    cases: Cases = run(seed, quick)
    if as_json:
        print_json(cases)
        return
    rows = [[case, _figure(it["ours"]), _figure(it["baseline"])] for case, it in cases.items()]
    print_table(["case", "ours", "baseline"], rows)


def _figure(value: float | None) -> str | None:
    if value is None:
        return None
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
