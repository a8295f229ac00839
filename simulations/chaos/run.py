"""One run: start the cluster, deal the faults, let it recover, and judge."""

import logging
import tempfile
import time
from pathlib import Path
from typing import TypedDict

from coordinator.api.requests import MAX_ENDED
from coordinator.engine import Summary
from simulations.chaos import workload
from simulations.chaos.cluster import Cluster
from simulations.chaos.faults import Faults
from simulations.chaos.verdict import Verdict, judge
from simulations.folder import Folder
from simulations.replay import replay

log = logging.getLogger(__name__)

_BETWEEN_FAULTS = 0.3
_QUIET_SECONDS = 6
"""Longer than `settle` and `flap` together, after which no notice is still to come."""
_SHOWN = 5


class Report(TypedDict):
    faults: int
    lost: int
    repeated: int
    takeover_s: float | None
    incidents: int
    explained: int
    """Those of the incidents whose cause lay in another region."""
    lines: int


def run(seed: int, count: int, lying_disk: bool, keep: Path | None) -> Report:
    with tempfile.TemporaryDirectory(prefix="corrobit-") as scratch:
        folder = keep or Path(scratch)
        log.info("starting PostgreSQL, two replicas and two nodes")
        with Cluster.running(folder) as cluster:
            load, faults = (
                workload.Workload(cluster.folder, seed),
                Faults(cluster, seed, lying_disk),
            )
            load.start()
            try:
                for number, fault in enumerate(faults.deck(count), 1):
                    log.info("%d/%d %s", number, count, fault.__name__.replace("_", " "))
                    fault()
                    time.sleep(_BETWEEN_FAULTS)
            finally:
                load.finish()
            log.info("waiting for the cluster to recover, and replaying the logs")
            named, verdict = _judge_once_quiet(cluster)
    for kind, wrong in verdict._asdict().items():
        for fact in wrong[:_SHOWN]:
            log.error("%s: %s", kind, fact)
    return {
        "faults": count,
        "lost": len(verdict.lost),
        "repeated": len(verdict.repeated),
        "takeover_s": round(max(faults.takeovers), 2) if faults.takeovers else None,
        "incidents": len(named),
        "explained": sum(it["cause"] is not None for it in named),
        "lines": load.lines,
    }


def _judge_once_quiet(cluster: Cluster) -> tuple[list[Summary], Verdict]:
    logs = {vendor: [workload.log_of(cluster.folder, vendor)] for vendor in workload.VENDORS}
    expected = replay(Folder(cluster.folder), logs, {})
    # A half-open stream looks connected until its keepalive fails, so no wait would be sure.
    cluster.processes.wait_for(cluster.spools_are_empty)
    while True:
        cluster.wait_until_whole()
        before = len(cluster.pager.requests)
        time.sleep(_QUIET_SECONDS)
        active = cluster.wait_until_whole()
        stored = cluster.ask(active, "incidents", ended=MAX_ENDED)
        if stored is not None and len(cluster.pager.requests) == before:
            named = [incident for incident in expected if incident["failure"]]
            return named, judge(expected, stored, cluster.pager.notices())
