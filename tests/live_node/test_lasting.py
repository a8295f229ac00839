"""Saving in slices, checked against saving everything at once."""

import random
from contextlib import closing

import pytest

from tests.live_node.rig import LOSS, LOW_POWER, LiveNode, line
from vendor_node import Monitor, NodeSettings, Reading
from vendor_node.live.lasting import LastingMonitor
from vendor_node.live.state import State

PORTS = 12
DETECTORS = {
    "loss": LOSS,
    "low-power": LOW_POWER | {"for": "3s"},
    "burst": {"bit": 2, "log": r"CRC port=(?P<component>\S+)", "count": 2, "window": "9s"},
    "heat": {"bit": 3, "log": r"HOT port=(?P<component>\S+)", "hold": "5s"},
}


@pytest.fixture
def settings(tmp_path):
    scopes = [f"s{number}" for number in range(PORTS)]
    return NodeSettings.load(LiveNode(tmp_path, scopes, {"detectors": DETECTORS}).file)


@pytest.fixture
def db():
    with closing(State.in_memory().db) as db:
        yield db


def observe(monitors, chance, now):
    port, value = f"p{chance.randrange(PORTS)}", chance.choice([-40, -3])
    message = chance.choice(["RAISE LOS", "CLEAR LOS", "CRC", "HOT", None])
    for monitor in monitors:
        if message:
            monitor.lines("log", line(f"{message} port={port}").encode(), now)
        else:
            monitor.readings("table", [Reading(now, "opt1", port, "rx_dbm", value)], now)


def bits(monitor, now):
    monitor.up("log", "lines", now)
    monitor.up("table", "readings", now)
    return sorted(monitor.snapshot(now))


@pytest.mark.parametrize("seed", range(8))
def test_slices_restore_what_a_whole_dump_does(settings, db, seed):
    chance, sliced, whole = random.Random(seed), LastingMonitor(settings, None), Monitor(settings)
    for step in range(600):
        now = 1e9 + step / 4
        observe([sliced, whole], chance, now)
        assert bits(sliced, now) == bits(whole, now)
        if chance.random() < 0.3:
            sliced.save(db)
            if chance.random() < 0.1:
                saved = whole.dump()
                sliced, whole = LastingMonitor(settings, None), Monitor(settings)
                sliced.load(db, now)
                whole.restore(saved, now)
                assert bits(sliced, now) == bits(whole, now)
        assert db.execute("SELECT count(*) FROM slices").fetchone()[0] < 4 * PORTS * len(DETECTORS)


def test_a_save_writes_little_more_than_what_moved(settings, db):
    monitor = LastingMonitor(settings, None)
    monitor.lines("log", "".join(line(f"RAISE LOS port=p{n}") for n in range(PORTS)).encode(), 1e9)
    monitor.save(db)
    monitor.lines("log", line("CLEAR LOS port=p0").encode(), 1e9 + 1)
    monitor.save(db)
    slices = db.execute("SELECT state FROM slices ORDER BY number")
    assert [state.count("RAISE") for (state,) in slices] == [PORTS, 1]
