"""A generated federation in a folder, with all that the offline commands take."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from corrobit.times import format_time, parse_time
from simulations.bench.field_task import LOST, Task

VENDORS = ("optical", "router", "power", "radio")
_START = parse_time("2026-01-01T00:00:00Z")
_APART, _LASTING = 900, 300
_OTHER_LINES = 10
"""For each line that a detector matches."""


@dataclass(frozen=True)
class Size:
    failures: int
    scopes: int
    outages: int
    vectors: int
    scenarios: int


class Workload:
    def __init__(self, size: Size, seed: int):
        self.size, self._random = size, np.random.default_rng(seed)
        self._width = max(8, size.failures // 2)
        self.task = Task(size.failures, self._width * len(VENDORS), len(VENDORS), seed)
        self.vectors = self.task.vectors(size.vectors)
        self.scopes = [f"s{number}" for number in range(size.scopes)]
        self.signatures = {
            f"f{id}": self._names(row) for id, row in enumerate(self.task.signatures, 1)
        }

    def write(self, folder: Path) -> None:
        self._write_federation(folder)
        self._write_outages(folder)
        rows = ([" ".join(self._names(row)), id] for id, row in enumerate(self.vectors.ones))
        _write_table(folder / "vectors.csv", ["ones", "id"], rows)
        scenarios = (json.dumps(self._scenario()) for _ in range(self.size.scenarios))
        (folder / "scenarios.jsonl").write_text("\n".join(scenarios))

    def outage(self) -> tuple[str, str]:
        """A failure and a scope."""
        failure, scope = self._random.integers([self.size.failures, self.size.scopes])
        return f"f{failure + 1}", self.scopes[scope]

    def _write_federation(self, folder: Path) -> None:
        failures = {
            name: {"id": id, "signatures": [{"present": bits}]}
            for id, (name, bits) in enumerate(self.signatures.items(), 1)
        }
        vendors = {vendor: {"bits": self._width} for vendor in VENDORS}
        federation = {"name": "generated", "vendors": vendors, "failures": failures}
        files: dict[str, Any] = {"federation": federation}
        detectors = {
            f"d{bit}": {"bit": bit, "log": f"ALARM-{bit} raised", "clear": f"ALARM-{bit} cleared"}
            for bit in range(self._width)
        }
        for vendor in VENDORS:
            files[vendor] = {"vendor": vendor, "inventory": "devices.csv", "detectors": detectors}
        for name, content in files.items():
            (folder / f"{name}.yaml").write_text(yaml.dump(content, Dumper=yaml.CSafeDumper))
        devices = ([id, "", id] for id in self.scopes)
        _write_table(folder / "devices.csv", ["device", "component", "scope"], devices)
        places = self._random.uniform(45, 50, (len(self.scopes), 2))
        rows = ([id, *place] for id, place in zip(self.scopes, places.tolist(), strict=True))
        _write_table(folder / "scopes.csv", ["scope", "latitude", "longitude"], rows)
        struck = np.hypot(*(places - 47).T) < 1.2
        reported = np.flatnonzero(struck & (self._random.random(len(struck)) < 0.5))
        (folder / "failed.txt").write_text("".join(f"{self.scopes[it]}\n" for it in reported))

    def _write_outages(self, folder: Path) -> None:
        logs: dict[str, list[str]] = {vendor: [] for vendor in VENDORS}
        tickets = []
        for number in range(self.size.outages):
            (failure, scope), start = self.outage(), _START + number * _APART
            tickets.append([scope, format_time(start), format_time(start + _LASTING), failure])
            bits = [it for it in self.signatures[failure] if self._random.random() >= LOST]
            for time, word in (start, "raised"), (start + _LASTING, "cleared"):
                for vendor, line in _lines(bits, time, scope, word):
                    other = f"{format_time(time)} {scope} sshd: session {number} opened\n"
                    logs[vendor] += [f"{line}\n", other * _OTHER_LINES]
        for vendor, lines in logs.items():
            (folder / f"{vendor}.log").write_text("".join(lines))
        _write_table(folder / "tickets.csv", ["scope", "start", "end", "failure"], tickets)

    def _scenario(self) -> dict[str, Any]:
        failure, scope = self.outage()
        lines = _lines(self.signatures[failure], _START, scope, "raised")
        return {
            "name": f"{failure} at {scope}",
            "events": [{"arrives_s": 0, "vendor": vendor, "line": line} for vendor, line in lines],
            "pages": [{"failure": failure, "scope": scope}],
        }

    def _names(self, row: Any) -> list[str]:
        places = (divmod(position, self._width) for position in row.nonzero()[0].tolist())
        return [f"{VENDORS[vendor]}.{bit}" for vendor, bit in places]


def _lines(bits: list[str], time: float, scope: str, word: str) -> list[tuple[str, str]]:
    pairs = (bit.split(".") for bit in bits)
    return [(it, f"{format_time(time)} {scope} alarmd: ALARM-{n} {word}") for it, n in pairs]


def _write_table(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
