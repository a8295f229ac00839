"""Writing the model file and its detector entry, and telling a person how good they are."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from corrobit.cli import print_json, print_table, printable
from vendor_node.classifiers.models import save_torch
from vendor_node.learning.checking import Score
from vendor_node.learning.export import network_of
from vendor_node.learning.steps import Model
from vendor_node.learning.task import Task

log = logging.getLogger(__name__)

Report = dict[str, Any]
"""Plain values, as `--json` prints them."""

_POOR_F1 = 0.5


def save(task: Task, model: Model, scores: Sequence[Score], beside: Path) -> Report:
    """`beside` is the folder of the node file, from which the entry names the model."""
    bits = list(range(task.bit, task.bit + len(task.failures)))
    entry = {
        **({"bit": task.bit} if len(bits) == 1 else {"bits": [None, *bits]}),
        "classifier": os.path.relpath(task.out, beside),
        "metrics": list(task.metrics),
        "description": f"Learned from tickets for {', '.join(task.failures)}",
    }
    task.check_out()
    # A node that starts meanwhile finds the old model or the new, and never half of one.
    draft = task.out.with_suffix(".draft")
    save_torch(network_of(model), draft)
    draft.replace(task.out)
    detectors = {task.out.stem: entry}
    task.entry_file.write_text(_as_yaml(detectors), encoding="utf-8")
    check = {
        failure: {"bit": bit} | score.describe()
        for failure, bit, score in zip(task.failures, bits, scores, strict=True)
    }
    files = {"model": str(task.out), "entry": str(task.entry_file)}
    return files | {"detectors": detectors, "check": check}


def show(report: Report, as_json: bool) -> None:
    for failure, score in report["check"].items():
        if not score["tickets"]:
            log.warning('"%s" had no later ticket, so its bit is unchecked', failure)
        elif score["f1"] < _POOR_F1:
            log.warning('these metrics say little about "%s": do not rely on its bit', failure)
    if as_json:
        return print_json(report)
    print("On later readings than it learned from:\n")
    _print_rows("failure", report["check"])
    if sites := report.get("sites"):
        print()
        _print_rows("site", sites)
    print(f"\nWrote {printable(report['model'])}. To use it, add this to the node file:\n")
    return print(_as_yaml(report["detectors"]), end="")


def _print_rows(heading: str, rows: dict[str, dict[str, Any]]) -> None:
    columns = [heading, *next(iter(rows.values()))]
    print_table(columns, [[name, *row.values()] for name, row in rows.items()])


def _as_yaml(detectors: dict[str, Any]) -> str:
    return yaml.safe_dump({"detectors": detectors}, sort_keys=False, default_flow_style=None)
