"""A generated vendor: devices of ten ports, each port a scope, and what they log and measure."""

import random
import time
from collections.abc import Iterable
from pathlib import Path

import yaml

from corrobit.times import format_time
from vendor_node.observations import Reading

ROUNDS = 5
LOSS = {"bit": 0, "log": r"LOS port=(?P<component>\S+)", "clear": r"OK port=(?P<component>\S+)"}
DIM = {"bit": 1, "metric": "rx_dbm", "below": -28}

_FAULTY = 0.1


class Estate:
    """Each port has a line and a reading in each of `ROUNDS` minutes. One in ten is faulty."""

    def __init__(self, folder: Path, size: int, seed: int):
        self.folder, self.size = folder, size
        self.ports = [(f"r{n // 10}", f"p{n % 10}") for n in range(size)]
        self.scopes = [f"{device}/{port}" for device, port in self.ports]
        chance, start = random.Random(seed), time.time() // 60 * 60 - 60 * ROUNDS
        self.rounds = [
            [
                Reading(start + 60 * minute, *port, "rx_dbm", round(level + chance.gauss(0, 1), 2))
                for port in self.ports
                for level in [-35 if chance.random() < _FAULTY else -12]
            ]
            for minute in range(ROUNDS)
        ]
        self.readings = [reading for each in self.rounds for reading in each]
        self.logs = ["".join(map(_line, each)).encode() for each in self.rounds]
        self.log = b"".join(self.logs)
        self.rows = "".join(f"{t},{d},{c},{value}\n" for t, d, c, _, value in self.readings)
        folder.mkdir()
        rows = (f"{device},{port},{device}/{port}" for device, port in self.ports)
        self.write("ports.csv", ["device,component,scope", *rows])

    def write(self, name: str, lines: Iterable[str]) -> Path:
        (path := self.folder / name).write_text("\n".join(lines) + "\n")
        return path

    def node_file(self, detectors: object, **more: object) -> Path:
        settings = {"vendor": "bench", "inventory": "ports.csv", "detectors": detectors} | more
        return self.write("node.yaml", [yaml.dump(settings, Dumper=yaml.CSafeDumper)])


def is_faulty(reading: Reading) -> bool:
    return reading.value < -28


def _line(it: Reading) -> str:
    event = "LOS" if is_faulty(it) else "OK"
    return f"{format_time(it.time)} {it.device} almd: {event} port={it.component}\n"
