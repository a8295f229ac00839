"""Each kind of detector by itself in a monitor, given every round of lines or readings."""

import time
from functools import partial

from simulations.bench.node.estate import DIM, LOSS, Estate
from vendor_node.monitor import Monitor
from vendor_node.settings import NodeSettings

_KINDS: dict[str, dict[str, object]] = {
    "log": LOSS,
    "count": {"bit": 0, "log": LOSS["clear"], "count": 3, "window": 150},
    "absence": {"bit": 0, "expect": LOSS["clear"], "every": 90},
    "sequence": {"bit": 0, "sequence": [LOSS["clear"], LOSS["log"]], "within": 90},
    "threshold": DIM,
    "buckets": {"bit": 0, "metric": "rx_dbm", "buckets": [-28, -12]},
    "rate": {"bit": 0, "rate": "rx_dbm", "above": 0.1},
    "trend": {"bit": 0, "trend": "rx_dbm", "below": -28, "horizon": 300},
    "baseline": {"bit": 0, "baseline": "rx_dbm", "learn": 2},
    "classifier": {"bit": 0, "classifier": "model.py:dim", "metrics": ["rx_dbm"]},
    "learned": {"bit": 0, "learned": ["rx_dbm"], "triggers": ["other"]},
    "logic": {"bit": 0, "not": "other"},
}


def _measure(entry: dict[str, object], estate: Estate) -> float:
    estate.write("model.py", ["def dim(readings): return readings['rx_dbm'] < -28"])
    others = {"other": LOSS | {"bit": None}} if {"triggers", "not"} & entry.keys() else {}
    monitor = Monitor(NodeSettings.load(estate.node_file({"measured": entry} | others)))
    began = time.process_time()
    for lines, readings in zip(estate.logs, estate.rounds, strict=True):
        if others or not monitor.metrics:
            monitor.lines("log", lines, readings[0].time)
        if monitor.metrics:
            monitor.readings("poll", readings, readings[0].time)
        monitor.take()
    return time.process_time() - began


JOBS = {f"detector {kind}": partial(_measure, entry) for kind, entry in _KINDS.items()}
