"""Inferring unreported failures, against the Greedy of Rangudu et al., on the same draws.

Both sides are given the slides' F and gamma, and that there is one event. Our time includes
building the spatial index.
"""

import sys
import time
from collections.abc import Callable

import numpy as np

from coordinator.inference.areas import infer
from coordinator.inference.likelihood import Assumed
from coordinator.inference.nearness import Numbers
from coordinator.inference.reference import Mask, greedy
from simulations.bench import Cases
from simulations.bench.probes_task import FALLS, Grid, f1, only_reports

_GAMMAS = [tenths / 10 for tenths in range(1, 10)]


def run(seed: int, quick: bool) -> Cases:
    random = np.random.default_rng(seed)
    grid, small = Grid(24 if quick else 180), Grid(16 if quick else 60)
    cases: Cases = {}
    results = []
    for gamma in _GAMMAS:
        ours, theirs = _draw(grid, random, gamma, "slides", [_told, _greedy])
        results.append((ours, theirs))
        scores = f"F1 {ours[0]:.4f} against {theirs[0]:.4f}"
        print(
            f"gamma {gamma}: {scores}, {ours[1]:.3f} s against {theirs[1]:.2f} s", file=sys.stderr
        )
    for name, (our, their) in zip(
        ("f1", "seconds"), np.mean(results, axis=0).T.tolist(), strict=True
    ):
        cases[name] = {"ours": our, "baseline": their}

    for fall in FALLS:
        draws = [
            _draw(small, random, gamma, fall, [_untold, _told, _greedy])
            for gamma in (_GAMMAS[::4] if quick else _GAMMAS * 2)
        ]
        untold, told, baseline = np.mean(draws, axis=0)[:, 0].tolist()
        cases[f"f1_untold_{fall}"] = {"ours": untold, "baseline": baseline}
        scores = f"{untold:.3f} told nothing, {told:.3f} told the slides' F, Greedy {baseline:.3f}"
        print(f"true F {fall}: F1 {scores}", file=sys.stderr)
    return cases if quick else cases | at_scale(random)


def at_scale(random: np.random.Generator) -> Cases:
    """The slowest of five events, each told the model and told nothing."""
    cases: Cases = {}
    for side in 60, 317:
        grid = Grid(side)
        draws = [_draw(grid, random, gamma, "slides", [_told, _untold]) for gamma in _GAMMAS[::2]]
        cases[f"seconds_{side**2}"] = {"ours": np.max(draws, axis=(0, 1))[1], "baseline": None}
    return cases


def _draw(
    grid: Grid,
    random: np.random.Generator,
    gamma: float,
    fall: str,
    methods: list[Callable[[Grid, Mask, float], Numbers]],
) -> list[tuple[float, float]]:
    """Each method's F1 and seconds on one event."""
    failed, reported = grid.draw(random, gamma, FALLS[fall])
    results = []
    for method in methods:
        began = time.perf_counter()
        found = method(grid, reported, gamma)
        seconds = time.perf_counter() - began
        results.append((f1(found, failed), seconds))
    return results


def _told(grid: Grid, reported: Mask, gamma: float) -> Numbers:
    assumed = Assumed(gamma, grid.diagonal, single=True)
    return infer(grid.nearness(), only_reports(reported), assumed).affected()


def _untold(grid: Grid, reported: Mask, _: float) -> Numbers:
    """As in the coordinator: no F, no gamma, and perhaps no event."""
    return infer(grid.nearness(), only_reports(reported), Assumed()).affected()


def _greedy(grid: Grid, reported: Mask, gamma: float) -> Numbers:
    return np.flatnonzero(greedy(reported, grid.strike, gamma))
