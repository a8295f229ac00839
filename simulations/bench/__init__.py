"""Benchmarks against peers. Each is a module here with `run(seed, quick) -> Cases`.

A benchmark prints its progress, and any detail beyond its cases, to standard error. A long one
also has `run_briefly`, which `--json` calls instead.
"""

from typing import TypedDict


class Case(TypedDict):
    ours: float
    baseline: float | None
    """None where the peer has nothing to compare."""


Cases = dict[str, Case]

NAMES = [
    "field",
    "logs",
    "ingest",
    "isolation",
    "regions",
    "console",
    "live_syslog",
    "node",
    "probes",
    "inference",
    "offline",
    "supervision",
    "advice",
]
