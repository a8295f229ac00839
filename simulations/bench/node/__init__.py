"""CPU seconds of each detector, source and command of a node, on generated input of three sizes.

Each size is ten times the last, so a figure that grows much more than tenfold shows a fault.
Nothing else does these jobs, so no case has a baseline; `logs` compares with a peer.
"""

import sys
import tempfile
from pathlib import Path

from simulations.bench import Cases
from simulations.bench.node import commands, detectors, sources
from simulations.bench.node.estate import Estate

_PORTS = 100, 1000, 10_000


def run(seed: int, quick: bool) -> Cases:
    cases: Cases = {}
    with tempfile.TemporaryDirectory() as folder:
        estates = [Estate(Path(folder, str(it)), it, seed) for it in _PORTS[: 1 if quick else None]]
        for part in (detectors, sources, commands):
            for name, measure in part.JOBS.items():
                if part is not commands:
                    measure(estates[0])  # A first use imports what it needs.
                seconds = [measure(estate) for estate in estates]
                print(f"{name}:", *(f"{it:.3f}" for it in seconds), "s", file=sys.stderr)
                for estate, took in zip(estates, seconds, strict=True):
                    cases[f"{name}, {estate.size:,} ports"] = {"ours": took, "baseline": None}
    return cases
