"""Prediction on Microsoft's simulated Azure PdM data: learn precursors, then warn on later days.

Three vendors each log some kinds of error, and a fourth party the failed components. All of it
goes through real detectors, a stored journal, `calibrate` and `backtest`.
"""

import logging
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from coordinator.classifier.namer import Namer
from coordinator.federation.editing import Editor
from coordinator.federation.file import AWAITED
from coordinator.learning import backtest, scoring
from coordinator.learning.calibration import calibrate
from coordinator.learning.history import History
from coordinator.learning.observing import observe
from coordinator.learning.truth import Case, Truth
from corrobit.dates import Times
from corrobit.errors import InputError
from corrobit.tables import Table
from corrobit.text import suggest
from corrobit.times import format_time
from simulations.folder import Folder
from simulations.replay import replay
from simulations.storing import storing

log = logging.getLogger(__name__)

VENDORS = {"drives": ["error1", "error2"], "pumps": ["error3", "error4"], "controls": ["error5"]}
COMPONENTS = ["comp1", "comp2", "comp3", "comp4"]
TOGETHER = "all three vendors"
_OPERATOR = "workshop"
_LOGGED = VENDORS | {_OPERATOR: COMPONENTS}


class Event(NamedTuple):
    time: float
    machine: str
    kind: str


@dataclass(frozen=True, slots=True)
class Outcome:
    signatures: dict[str, tuple[str, ...]]
    """The precursors that were found."""
    scores: scoring.Scores


def read(folder: Path) -> list[Event]:
    errors = [kind for kinds in VENDORS.values() for kind in kinds]
    events = _events(folder / "PdM_errors.csv", "errorid", errors)
    return sorted(events + _events(folder / "PdM_failures.csv", "failure", COMPONENTS))


def study(events: list[Event], split: float, horizon: float, alone: bool) -> dict[str, Outcome]:
    """With all the vendors' bits and, if asked, with each one's own."""
    failed = [it.time for it in events if it.kind in COMPONENTS]
    if not failed[0] < split < failed[-1] - horizon:
        period = " to ".join(format_time(it) for it in (failed[0], failed[-1]))
        raise InputError(f"the failures run from {period}. Give a --split well inside that.")
    teams = {TOGETHER: list(VENDORS)} | {f"{it} alone": [it] for it in VENDORS if alone}
    outcomes = {}
    for name, vendors in teams.items():
        log.info("learning and testing with %s", name)
        with tempfile.TemporaryDirectory(prefix="corrobit-pdm-") as scratch:
            outcomes[name] = _trial(Path(scratch), events, vendors, split, horizon)
    return outcomes


def _trial(
    path: Path, events: list[Event], vendors: list[str], split: float, horizon: float
) -> Outcome:
    _write_folder(path, events, horizon)
    folder, store = Folder(path), path / "history"
    with storing(store, folder.federation) as journal:
        logs = {vendor: [path / f"{vendor}.log"] for vendor in [*vendors, _OPERATOR]}
        replay(folder, logs, {}, journal=journal)

    ids = {name: it.id for name, it in folder.federation.failures.items()}
    cases = [Case(it.machine, it.time, it.time, ids[it.kind]) for it in events if it.kind in ids]
    editor = Editor(path)
    with History.open(store, until=split) as history:
        found = observe(
            history, folder.federation, Truth.of(it for it in cases if it.start < split)
        )
    revisions, _ = calibrate(editor, found)
    learnt = editor.federation()
    with History.open(store, since=split) as history:
        (incidents,) = backtest.run(history, [Namer.for_federation(learnt)])
    scores = scoring.score(learnt, incidents, Truth.of(cases), history.start, history.end)
    return Outcome({it.failure: it.present for it in revisions}, scores)


def _write_folder(path: Path, events: list[Event], horizon: float) -> None:
    machines = sorted({it.machine for it in events})
    failures: dict[str, Any] = {}
    for bit, name in enumerate(COMPONENTS):
        failures[name] = {"id": 1 + bit, "signatures": {"present": [f"{_OPERATOR}.{bit}"]}}
        precursor = {"id": 11 + bit, "signatures": {"present": AWAITED}, "warns_of": name}
        failures[f"{name}-warning"] = precursor
    files: dict[str, Any] = {
        "federation": {
            "name": "azure-pdm",
            "vendors": {vendor: {"bits": len(kinds)} for vendor, kinds in _LOGGED.items()},
            "scopes": machines,
            "failures": failures,
            "warning_horizon": f"{horizon:.0f}s",
        }
    }
    for vendor, kinds in _LOGGED.items():
        detectors = {kind: {"bit": bit, "log": kind} for bit, kind in enumerate(kinds)}
        files[vendor] = {"vendor": vendor, "inventory": "machines.csv", "detectors": detectors}
        own = (it for it in events if it.kind in kinds)
        lines = (f"{format_time(it.time)} {it.machine} {it.kind}\n" for it in own)
        (path / f"{vendor}.log").write_text("".join(lines))
    for name, content in files.items():
        (path / f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    rows = (f"{machine},,{machine}\n" for machine in machines)
    (path / "machines.csv").write_text("".join(["device,component,scope\n", *rows]))


def _events(path: Path, column: str, kinds: Collection[str]) -> list[Event]:
    rows, times = list(Table.read(path, ["datetime", "machineid", column])), Times(UTC)
    times.learn(row["datetime"] for _, row in rows)
    events = []
    for line, row in rows:
        try:
            if (kind := row[column].lower()) not in kinds:
                raise InputError(f'"{kind}" is not in this data set. {suggest(kind, kinds)}')
            if not row["machineid"].isdecimal():
                raise InputError(f'"{row["machineid"]}" is no machine. Give its number.')
            events.append(Event(times.read(row["datetime"]), f"m{int(row['machineid'])}", kind))
        except InputError as error:
            raise InputError(str(error), path, line) from None
    if not events:
        raise InputError("has no rows. Use the file as it was published.", path)
    return events
