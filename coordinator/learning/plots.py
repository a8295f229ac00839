"""A backtest as one picture."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coordinator.learning.backtest import Backtest
from coordinator.learning.scoring import DAY, Scores

_COLOURS = {"before": "#9aa3ad", "after": "#1f6fb2"}
_MOST_FAILURES = 20


def draw(result: Backtest, scores: Mapping[str, Scores], path: Path) -> None:
    """`scores` has `before` and `after`, or nothing if there are no tickets."""
    sides = {"before": result.before, "after": result.after}
    pages = {side: [it.paged_at for it in found if it.paged_at] for side, found in sides.items()}
    # A failure's name stays text, even with dollar signs in it.
    with matplotlib.rc_context({"text.parse_math": False, "date.converter": "concise"}):
        figure = Figure((13, 7.5) if scores else (9, 4), layout="constrained")
        axes = figure.subplot_mosaic("PPRRLL;AAAFFF" if scores else "A")
        _by_day(axes["A"], "Pages a day", pages, result.start, result.end)
        if scores:
            false = {
                side: it.failures.false_pages + it.warnings.false_pages
                for side, it in scores.items()
            }
            _by_day(axes["F"], "False pages a day", false, result.start, result.end)
            _by_failure(axes["P"], "Precision", "precision", 1, scores)
            _by_failure(axes["R"], "Recall", "recall", 1, scores)
            in_hours = any(it.warnings.leads for it in scores.values())
            unit, seconds = ("hours", 3600) if in_hours else ("minutes", 60)
            _by_failure(axes["L"], f"Median lead time, {unit}", "lead_time", seconds, scores)
        figure.legend(*axes["A"].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        figure.savefig(path, dpi=110)


def _by_day(
    axes: Axes, title: str, times: Mapping[str, list[float]], start: float, end: float
) -> None:
    midnights = np.arange(start // DAY, end // DAY + 2, dtype=np.int64)
    for side, its in times.items():
        counts = np.histogram(its, midnights * DAY)[0]
        days, fill = midnights.astype("datetime64[D]"), side == "before"
        axes.stairs(counts, days, label=side, color=_COLOURS[side], fill=fill, linewidth=1.5)
    axes.set(title=title, xlabel="UTC")


def _by_failure(
    axes: Axes, title: str, key: str, unit: float, scores: Mapping[str, Scores]
) -> None:
    busy: dict[str, int] = {}
    for its in scores.values():
        busy |= {name: it.tickets + it.alarms for name, it in its.by_failure.items()}
    names = sorted(sorted(busy, key=lambda name: -busy[name])[:_MOST_FAILURES])
    for shift, (side, its) in zip((-0.2, 0.2), scores.items(), strict=True):
        found = [its.by_failure.get(name) for name in names]
        values = np.array([it and it.figures()[key] for it in found], np.float64) / unit
        bars = axes.barh(np.arange(len(names)) + shift, values, 0.4, color=_COLOURS[side])
        axes.bar_label(bars, fmt="%.2f", size=8, padding=2)
    axes.set_yticks(range(len(names)), [name[:30] for name in names])
    axes.set(title=title, ylim=(len(names) - 0.5, -0.5), xmargin=0.15)
