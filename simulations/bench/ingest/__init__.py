"""The coordinator against Alertmanager, each in its own process and fed from this one.

Corrobit runs as it ships: mutual TLS, and every batch on disk before it is acknowledged.
Alertmanager runs without TLS or clustering, stores nothing, and gets its best number of
connections. Both take batches of 100 that were encoded beforehand.
"""

import logging
import statistics
import tempfile
from pathlib import Path

from simulations.bench import Cases
from simulations.bench.ingest import ours, theirs
from simulations.bench.ingest.load import Load
from simulations.processes import Processes

log = logging.getLogger(__name__)


def run(seed: int, quick: bool) -> Cases:
    theirs.find_program()
    load = Load(seed, scopes=1000, rounds=6, pages=20) if quick else Load(seed)
    cases: Cases = {}
    with tempfile.TemporaryDirectory(prefix="corrobit-") as scratch:
        folder = Path(scratch)
        with Processes.within(folder) as processes:
            sides = ours.Side(processes, folder, load), theirs.Side(processes, folder, load)
            log.info("%s changes over %s scopes", f"{load.changes:,}", f"{load.scopes:,}")
            cases["updates_per_s"] = {"ours": sides[0].rate(), "baseline": sides[1].rate()}
            log.info("a storm: every scope opens an incident")
            cases["storm_per_s"] = {"ours": sides[0].storm(), "baseline": sides[1].storm()}
            log.info("%d pages, one at a time", load.pages)
            medians = [statistics.median(side.latencies()) * 1000 for side in sides]
            cases["latency_ms"] = {"ours": medians[0], "baseline": medians[1]}
            log.info("ten times the scopes, and a restart after kill -9")
            memory, restart = sides[0].at_scale()
            cases["memory_mb"] = {"ours": memory, "baseline": None}
            cases["restart_s"] = {"ours": restart, "baseline": None}
    return cases
