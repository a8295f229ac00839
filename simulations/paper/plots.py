"""Drawing a report."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from simulations.paper.report import Report


def draw(report: Report, path: Path) -> None:
    labels = [str(row[0]) for row in report.rows]
    figure = Figure((max(7, 4.5 * len(report.plots)), 4.2), layout="constrained")
    figure.suptitle(f"{report.section} {report.title}")
    for number, names in enumerate(report.plots, 1):
        axes = figure.add_subplot(1, len(report.plots), number)
        for place, name in enumerate(names):
            values, width = np.array(report.column(name), np.float64), 0.8 / len(names)
            if len(labels) > 12:
                axes.plot(np.array(labels, np.float64), values, label=name)
            else:
                middles = np.arange(len(labels)) + (place + 0.5) * width - 0.4
                bars = axes.bar(middles, values, width, label=name)
                crowded = len(labels) * len(names) > 9
                axes.bar_label(bars, fmt="%.4g", size=7, padding=2, rotation=90 * crowded)
                axes.set_xticks(range(len(labels)), [textwrap.fill(it, 14) for it in labels])
        axes.margins(y=0.15)
        axes.set(xlabel=report.columns[0], yscale="log" if report.logarithmic else "linear")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    figure.savefig(path, dpi=120)
