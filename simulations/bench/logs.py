"""Log lines per CPU second, against the Simple Event Correlator (Debian's `sec`).

Each side is one whole process that reads the same file and prints to another, start-up included.
Ours is `corrobit-node run --dry-run --json`. A figure stands only if both found the same matches.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from corrobit.errors import CorrobitError, UnavailableError
from corrobit.times import parse_time
from simulations.bench import Case, Cases
from simulations.bench.logs_task import NOW, Task
from simulations.processes import command
from vendor_node.monitor import Monitor
from vendor_node.recordings.logs import blocks
from vendor_node.settings import NodeSettings

_PATTERNS = [(10, False), (100, False), (1000, False), (1000, True)]
_OUR_OPTIONS = ["--dry-run", "--json", f"--now={NOW}"]
_SEC_OPTIONS = ["--notail", "--debug=1", "--bufsize=1", "--blocksize=65536", "--nochildterm"]


def run(seed: int, quick: bool) -> Cases:
    tasks = [
        Task(5_000 if quick else 1_000_000, patterns, matching, captures, seed)
        for matching in (0.02, 0.5)
        for patterns, captures in _PATTERNS
    ]
    return {task.name: measure(task, rounds=1 if quick else 2) for task in tasks}


def measure(task: Task, rounds: int) -> Case:
    """The two sides take turns, and each keeps its best round."""
    if not (sec := shutil.which("sec")):
        raise UnavailableError("this needs the program sec. On Debian: apt install sec")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        task.write_log(log := folder / "all.log")
        node, rules = task.write_node(folder), task.write_sec(folder)
        sides = {
            "ours": command("vendor_node", "run", node, *_OUR_OPTIONS, f"--log={log}"),
            "sec": [sec, f"--conf={rules}", f"--input={log}", *_SEC_OPTIONS],
        }
        turns = [
            [cpu_seconds(it, folder / side) for side, it in sides.items()] for _ in range(rounds)
        ]
        ours, theirs = map(min, zip(*turns, strict=True))
        matches = _agreed(node, log, folder / "ours", folder / "sec")
    times = f"{ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f} times as fast"
    print(f"{task.name}: the same {matches:,} matches in {times}", file=sys.stderr)
    return {"ours": task.lines / ours, "baseline": task.lines / theirs}


def cpu_seconds(arguments: Sequence[str], output: Path, folder: Path | None = None) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with output.open("wb") as file:
        done = subprocess.run(arguments, stdout=file, stderr=subprocess.PIPE, cwd=folder)
    if done.returncode:
        raise CorrobitError(f"a measured program failed: {done.stderr.decode().strip()}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _agreed(node: Path, log: Path, our_output: Path, their_output: Path) -> int:
    """How many matches there were.

    The timed run prints changes of bits, so it must have raised what SEC matched and nothing else.
    The matches themselves, with their captures, are compared through the scanner that it used.
    """
    with their_output.open() as lines:
        theirs = Counter(
            (host, int(bit), "".join(port)) for host, bit, *port in map(str.split, lines)
        )
    with our_output.open() as lines:
        raised = {(row["scope"], bit) for row in map(json.loads, lines) for bit in row["ones"]}
    settings = NodeSettings.load(node)
    scanner, bits = Monitor(settings).scanner, [it.bit for it in settings.detectors.values()]
    ours = Counter(
        (device.decode(), bits[index], component.decode())
        for block in blocks(log)
        for _, matches, _, _ in scanner.scan("log", block, parse_time(NOW), b"", recorded=True)
        for index, device, component in matches
    )
    if ours != theirs or raised != {(host, bit) for host, bit, _ in theirs}:
        raise CorrobitError("SEC and the node found different matches, so no figure stands.")
    return theirs.total()
