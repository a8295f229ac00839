"""Generated sites of an optical vendor, each of which has met another form of one failure."""

import json
from bisect import bisect_right
from collections import Counter

import numpy as np

from corrobit.times import format_time, parse_time
from tests.support import run
from vendor_node.learning.checking import Score, check
from vendor_node.learning.fitting import learn
from vendor_node.learning.history import Examples, History
from vendor_node.learning.task import Task
from vendor_node.settings import NodeSettings

START = 1_798_761_600
FAILURE = "dirty-fibre"
METRICS = ["rx_dbm", "fec_errors", "osnr_db", "bias_ma", "temperature", "frames"]
USUAL = np.array([-12, 400, 24, 60, 40, 3e9])
NOISE = np.array([0.8, 30, 0.5, 2, 3, 1e8])
# In units of the noise: the light dims; errors climb; the signal worsens as the laser strains.
FORMS = np.array([[-4.5, 0, 0, 0, 0, 0], [0, 4.5, 0, 0, 0, 0], [0, 0, -3.2, 3.2, 0, 0]])
NAMES = ["north", "south", "west"]


def write_site(folder, number, ports=4, minutes=2400, seed=0, failures=None):
    """`failures` maps a ticket's failure to its form. By default, only the site's own."""
    random, name = np.random.default_rng([seed, number]), NAMES[number]
    failures = failures or {FAILURE: number}
    climate = np.array([0, 0, 0, 0, 1.5, -1]) * (number - 1)
    inventory, tickets = ["device,component,scope"], ["scope,start,end,failure"]
    readings = [",".join(["time", "device", "component", *METRICS])]
    times = [format_time(START + 60 * minute) for minute in range(minutes)]
    for port in range(ports):
        values = random.normal(size=(minutes, len(METRICS))) + climate
        for turn, period in enumerate(range(0, minutes - 199, 200)):
            failure, form = list(failures.items())[(turn + port) % len(failures)]
            start = period + random.integers(10, 170)
            end = start + random.integers(8, 20)
            values[start:end] += FORMS[form]
            tickets.append(f"{name}/{port},{times[start]},{times[end]},{failure}")
        inventory.append(f"{name}-opt,p{port},{name}/{port}")
        for time, row in zip(times, (USUAL + NOISE * values).round(3).tolist(), strict=True):
            readings.append(",".join([time, f"{name}-opt", f"p{port}", *map(str, row)]))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "node.yaml").write_text("vendor: optical\ninventory: inventory.csv\n")
    for file, lines in {"inventory": inventory, "tickets": tickets, "readings": readings}.items():
        (folder / f"{file}.csv").write_text("\n".join(lines) + "\n")
    return folder


def history_of(folder, metrics=METRICS, lead=0):
    node = NodeSettings.load(folder / "node.yaml")
    return History.read(node, [folder / "readings.csv"], folder / "tickets.csv", metrics, lead)


def examples_of(history):
    return history.examples([FAILURE], history.cut([FAILURE]))


def f1_from(learned, checked):
    """F1 on the later readings of `checked`, after training on the pooled earlier of `learned`."""
    pooled = Examples(*map(np.concatenate, zip(*map(examples_of, learned), strict=True)))
    model = learn(Task.of(metrics=METRICS, failures=FAILURE, out="unused"), pooled)
    scores = (check(it, [FAILURE], model, it.cut([FAILURE]))[0] for it in checked)
    return Score.total(scores).describe()["f1"]


def served(folder, entry):
    """A real node's dry run with a detector entry: by scope, when its bits changed, and to what."""
    node = folder / "served.yaml"
    node.write_text((folder / "node.yaml").read_text() + entry.read_text())
    options = "--dry-run", "--readings", folder / "readings.csv", "--json"
    changes = {}
    for change in map(json.loads, run("corrobit-node", "run", node, *options).stdout.splitlines()):
        changes.setdefault(change["scope"], []).append((parse_time(change["time"]), change["ones"]))
    return changes


def f1_of_served(changes, history, failure=FAILURE, bit=0, since=None):
    """Worked out the slow and obvious way, minute by minute."""
    since = history.cut([FAILURE]) if since is None else since
    counts = Counter()
    for scope, own in changes.items():
        tickets = history.tickets_of(failure, scope)
        for time in (time for time in history.series[0].times.tolist() if time >= since):
            ones = own[bisect_right(own, time, key=lambda change: change[0]) - 1][1]
            counts[bit in ones, any(it.start <= time < it.end for it in tickets)] += 1
    hits, wrong = counts[True, True], counts[True, False] + counts[False, True]
    return 2 * hits / (2 * hits + wrong)
