"""A learner that rarely asks, against XCSF that always does.

Every setting was chosen on the factory's seeds 1000 to 1003 and on KDDI's first week. Each XCSF has
the reach and the cutoff that gave it the least balanced error there.
"""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from threadpoolctl import threadpool_limits

from simulations.bench import Case, Cases
from simulations.bench.supervision import report, trials
from simulations.bench.supervision.factory import MACHINES, Stream, factory
from simulations.bench.supervision.report import BASELINE, OURS, Results
from simulations.bench.supervision.routers import routers
from vendor_node.supervision.xcsf import Parameters

Variants = dict[str, Callable[[Stream, int], trials.Trial]]

WIDE = Parameters(reach=10)
_SEEDS, _HOURS, _DRIFT_AT = 30, 2000, 1000
_DAYS_AROUND_DRIFT = [(-20, 0), (0, 1), (1, 3), (3, 10), (10, 20), (20, 41)]
_KDDI_BUDGET = 80  # Under a tenth of the first week's labelled minutes a day.

_FACTORY: Variants = {
    OURS: lambda it, seed: trials.detector(it),
    BASELINE: lambda it, seed: trials.xcsf_always(it, WIDE, 0.08, seed),
    "XCSF-C-M": lambda it, seed: trials.xcsf_limited(it, Parameters(), 0.02, seed),
    "XCSF-C-MT": lambda it, seed: trials.xcsf_limited(it, WIDE, 0.05, seed, triggers=True),
    "default, no triggers": lambda it, seed: trials.detector(it, triggers=False),
    "XCSF always, triggers": lambda it, seed: trials.xcsf_always(it, WIDE, 0.05, seed, True),
    "curves always": lambda it, seed: trials.curves_always(it, 0.03),
    "always healthy": lambda it, seed: trials.always_healthy(it),
}
_KDDI: Variants = {
    OURS: lambda it, seed: trials.detector(it, budget=_KDDI_BUDGET),
    BASELINE: lambda it, seed: trials.xcsf_always(it, WIDE, 0.4, seed),
    "XCSF-C-M": lambda it, seed: trials.xcsf_limited(it, WIDE, 0.4, seed),
    "curves always": lambda it, seed: trials.curves_always(it, 0.4),
    "always healthy": lambda it, seed: trials.always_healthy(it),
}


def run(seed: int, quick: bool) -> Cases:
    return _compare(range(seed, seed + (3 if quick else _SEEDS)), quick, Path("supervision.png"))


def run_briefly(seed: int, quick: bool) -> Cases:
    return _compare(range(seed, seed + (3 if quick else 8)), quick, plot=None)


def _compare(seeds: range, quick: bool, plot: Path | None) -> Cases:
    hours, drift_at = (_HOURS // 10, _DRIFT_AT // 10) if quick else (_HOURS, _DRIFT_AT)
    kddi = Path(os.environ.get("CORROBIT_SHARED", "../shared")) / "data" / "kddi"
    with redirect_stdout(sys.stderr), threadpool_limits(1):
        print("Generated machines, since the paper's readings are not at hand")
        results = _try(_FACTORY, {seed: factory(seed, hours) for seed in seeds})
        cases = _cases(results, "")
        drifted = [trials.detector(factory(seed, hours, drift_at)) for seed in seeds]
        if not quick:
            report.print_drift(drifted, drift_at * MACHINES, _DAYS_AROUND_DRIFT)
        if plot:
            report.draw(results, drifted, drift_at * MACHINES, plot)
            print(f"\nThe plot is in {plot}")
        if not kddi.is_dir():
            print(f"\nNo KDDI data in {kddi}. Set CORROBIT_SHARED to the folder with data/kddi.")
        elif not quick:
            print("\nKDDI's later days")
            cases |= _cases(_try(_KDDI, dict.fromkeys(seeds, routers(kddi)[1])), "kddi_")
    return cases


def _try(variants: Variants, streams: dict[int, Stream]) -> Results:
    results: Results = {}
    for name, variant in variants.items():
        print(f"{name}: {len(streams)} seeds", flush=True)
        results[name] = [variant(stream, seed) for seed, stream in streams.items()]
    report.print_scores(results)
    return results


def _cases(results: Results, prefix: str) -> Cases:
    ours, theirs = report.means(results[OURS]), report.means(results[BASELINE])
    names = ("questions", "error")
    return {prefix + name: Case(ours=ours[name], baseline=theirs[name]) for name in names}
