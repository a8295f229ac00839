"""The tables, the test of significance and the plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from corrobit.cli import print_table
from simulations.bench.supervision.factory import MACHINES
from simulations.bench.supervision.trials import Trial
from vendor_node.supervision.scale import Floats

Results = dict[str, list[Trial]]
"""By variant, a trial for each seed."""

OURS, BASELINE = "default", "XCSF-M"
_ROWS_A_DAY = 24 * MACHINES


def means(trials: Sequence[Trial]) -> dict[str, float]:
    scores = [trial.scores() for trial in trials]
    return {name: float(np.mean([it[name] for it in scores])) for name in scores[0]}


def print_scores(results: Results) -> None:
    errors = {
        name: np.array([it.scores()["error"] for it in trials]) for name, trials in results.items()
    }
    rows = []
    for name, trials in results.items():
        mean, error = means(trials), errors[name]
        counts = f"{mean['questions']:.0f}", f"{error.mean():.3f} ± {error.std(ddof=1):.3f}"
        rates = f"{mean['precision']:.2f}", f"{mean['recall']:.2f}", f"{mean['step_us']:.0f}"
        rows.append([name, *counts, *rates, _significance(error - errors[OURS])])
    columns = ["variant", "questions", "error", "precision", "recall", "step (us)"]
    print_table([*columns, "against the default"], rows)


def _significance(gaps: Floats) -> str | None:
    """Paired by seed: a t-test where Shapiro and Wilk allow one, and else Wilcoxon's."""
    if not np.ptp(gaps):
        return None
    if stats.shapiro(gaps).pvalue > 0.05:
        return f"p = {stats.ttest_1samp(gaps, 0).pvalue:.1g} (t-test)"
    return f"p = {stats.wilcoxon(gaps).pvalue:.1g} (Wilcoxon)"


def print_drift(trials: Sequence[Trial], at: int, spans: Sequence[tuple[int, int]]) -> None:
    rows = []
    for first, last in spans:
        span = _pooled(trials, slice(at + first * _ROWS_A_DAY, at + last * _ROWS_A_DAY))
        it, names = span.scores(), ("error", "precision", "recall")
        rates = [f"{it[name]:.3f}" if span.broken.any() else "no fault" for name in names]
        a_day = it["questions"] / len(trials) / (last - first)
        rows.append([f"{first} to {last}", *rates, f"{a_day:.1f}"])
    print()
    print_table(["days since a drift", "error", "precision", "recall", "questions a day"], rows)


def draw(results: Results, drifted: Sequence[Trial], at: int, path: Path) -> None:
    figure = Figure((12, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name, trials in results.items():
        scores = [trial.scores() for trial in trials]
        if any(questions := [it["questions"] for it in scores]):
            left.scatter(questions, [it["error"] for it in scores], s=14, label=name)
    left.set(xscale="log", xlabel="questions", ylabel="balanced error", ylim=(0, None))
    left.set_title("Generated machines, a dot for each seed")
    left.legend(frameon=False)
    starts = range(at % _ROWS_A_DAY, len(drifted[0].broken) - _ROWS_A_DAY, _ROWS_A_DAY)
    days = [_pooled(drifted, slice(start, start + _ROWS_A_DAY)).scores() for start in starts]
    right.plot((np.array(starts) - at) / _ROWS_A_DAY, [day["error"] for day in days])
    right.set(xlabel="days since the drift", ylabel="balanced error", ylim=(0, None))
    right.set_title("The default through a drift, over all seeds")
    figure.savefig(path, dpi=120)


def _pooled(trials: Sequence[Trial], rows: slice) -> Trial:
    """A few days of one seed may hold no fault at all."""
    broken, chances, asked = (
        np.concatenate([getattr(trial, name)[rows] for trial in trials])
        for name in ("broken", "chances", "asked")
    )
    return Trial(broken, chances, trials[0].cutoff, asked, 0)
