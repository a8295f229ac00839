"""Seconds for each offline command and Python call, on a small, a usual and a tenfold input.

A command's time includes its start. No peer does these jobs, so there is no baseline: what counts
is that ten times the input takes no more than about ten times as long.
"""

import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path

from coordinator import Classifier
from corrobit.errors import CorrobitError
from simulations import Federation, Vendor
from simulations.bench import Cases
from simulations.bench.offline_task import VENDORS, Size, Workload

log = logging.getLogger(__name__)

SIZES = {
    "small": Size(failures=5, scopes=30, outages=10, vectors=10, scenarios=2),
    "usual": Size(failures=50, scopes=1000, outages=300, vectors=3000, scenarios=10),
    "tenfold": Size(failures=500, scopes=10_000, outages=3000, vectors=30_000, scenarios=100),
}
_LOGS = " ".join(f"--log {vendor}={vendor}.log" for vendor in VENDORS)
# In this order, since each may use what an earlier one wrote.
COMMANDS = {
    "check": "coordinator check",
    "train": "coordinator train",
    "classify": "coordinator classify --csv vectors.csv",
    "infer": "coordinator infer scopes.csv failed.txt",
    "replay": f"simulations replay . {_LOGS} --store bits",
    "calibrate": "coordinator calibrate --store bits --tickets tickets.csv -o new.yaml",
    "backtest": "coordinator backtest new.yaml --store bits --tickets tickets.csv",
    "scenarios": "simulations scenarios .",
}


def run(seed: int, quick: bool) -> Cases:
    cases: Cases = {}
    for label, size in list(SIZES.items())[: 1 if quick else None]:
        workload = Workload(size, seed)
        with tempfile.TemporaryDirectory() as folder:
            workload.write(Path(folder))
            for name, job in _jobs(workload, folder, seed):
                began = time.perf_counter()
                job()
                seconds = time.perf_counter() - began
                log.info("%s, %s: %.2f s", name, label, seconds)
                cases[f"seconds, {name}, {label}"] = {"ours": seconds, "baseline": None}
    return cases


def _jobs(workload: Workload, folder: str, seed: int) -> Iterator[tuple[str, Callable[[], object]]]:
    for name, words in COMMANDS.items():
        yield name, partial(_command, words, folder)
    task, vectors, models = workload.task, workload.vectors, []
    train = partial(Classifier.train, task.signatures, task.vendor_bits, seed=seed)
    yield "Classifier.train", lambda: models.append(train())
    yield "Classifier.predict", partial(models[0].predict, vectors.ones, vectors.known)
    yield "script", partial(_script, workload)


def _command(words: str, folder: str) -> None:
    command = [sys.executable, "-m", *words.split(), "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise CorrobitError(f"`{words}` exited with {done.returncode}: {done.stderr[-500:]}")


def _script(workload: Workload) -> None:
    """A scripted federation, which observes each outage and then its repair."""
    width, task = workload.task.vendor_bits[0], workload.task
    vendors = {
        vendor: Vendor(itemgetter(slice(at * width, (at + 1) * width)), bits=width)
        for at, vendor in enumerate(VENDORS)
    }
    federation = Federation(vendors, workload.signatures, workload.scopes)
    rows = dict(zip(workload.signatures, task.signatures, strict=True))
    for _ in range(workload.size.outages):
        failure, scope = workload.outage()
        federation.observe(rows[failure], scope=scope)
        federation.observe(rows[failure] & False, scope=scope)
