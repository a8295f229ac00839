"""`corrobit-sim bench`."""

import contextlib
import importlib
import json
import logging
import subprocess
import sys
from typing import Annotated

import click
import typer

from corrobit.cli import JsonFlag, QuickFlag, SeedOption, print_json, print_table
from corrobit.errors import UnavailableError
from simulations.bench import NAMES, Cases

log = logging.getLogger(__name__)


def bench(
    name: Annotated[
        str,
        typer.Argument(
            click_type=click.Choice([*NAMES, "all"]),
            metavar="NAME",
            help=f"One of {', '.join(NAMES)}, or all.",
        ),
    ],
    seed: SeedOption = 0,
    quick: QuickFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure Corrobit side by side with a peer. Exits with 1 if a benchmark could not run."""
    cases, failed = _all(seed, quick) if name == "all" else (_one(name, seed, quick, as_json), [])
    if as_json:
        print_json(cases)
    else:
        rows = [[case, _figure(it["ours"]), _figure(it["baseline"])] for case, it in cases.items()]
        print_table(["case", "ours", "baseline"], rows)
    if failed:
        raise UnavailableError(f"not measured: {', '.join(failed)}. Each says why above.")


def _one(name: str, seed: int, quick: bool, briefly: bool) -> Cases:
    module = importlib.import_module(f"simulations.bench.{name}")
    run = getattr(module, "run_briefly", module.run) if briefly else module.run
    with contextlib.redirect_stdout(sys.stderr):
        cases: Cases = run(seed, quick)
    return cases


def _all(seed: int, quick: bool) -> tuple[Cases, list[str]]:
    """Each runs in a process of its own, so that none inherits another's memory or imports."""
    cases: Cases = {}
    failed = []
    for number, name in enumerate(NAMES, 1):
        log.info("benchmark %d of %d: %s", number, len(NAMES), name)
        words = ["bench", name, "--json", f"--seed={seed}", *["--quick"] * quick]
        done = subprocess.run([sys.executable, "-m", "simulations", *words], stdout=subprocess.PIPE)
        if done.returncode:
            failed.append(name)
        else:
            cases |= {f"{name}: {case}": it for case, it in json.loads(done.stdout).items()}
    return cases, failed


def _figure(value: float | None) -> str | None:
    if value is None:
        return None
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
