"""Logs and tables of readings that a node follows, with real processes at both ends."""

import gzip
import subprocess
import time

from tests.live_node.rig import LOSS, LOW_POWER, append, line

HEADER = "Time;Device;Port;rx_dbm\n"


def row(port, value, ago=0):
    return f"{time.time() - ago:.6f};opt1;p{port};{value}\n"


def test_a_first_start_finds_the_alarms_that_stand_and_repeats_no_old_ones(new_node):
    node = new_node(ports=3, sources=[{"file": "a.log", "history": "a.log.1.gz"}])
    old = line("RAISE LOS port=p0") + line("RAISE LOS port=p1")
    (node.folder / "a.log.1.gz").write_bytes(gzip.compress(old.encode()))
    append(node.folder / "a.log", line("CLEAR LOS port=p1") + line("RAISE LOS port=p2"))
    node.connect().settled({0: [0], 2: [0]})
    assert node.sent(1, 0) == [0]


def test_a_log_that_goes_missing_is_unknown_until_it_is_back(new_node):
    node = new_node(sources=[{"file": "opt1.log"}]).connect()
    assert node.status()["sources"][0]["problem"] == "the file does not exist"
    assert node.sent(0, 0) == []
    append(node.folder / "opt1.log", "a line with no header: RAISE LOS port=p0\n")
    node.settled({0: [0]})
    assert node.sent(1, 0) == [0]


def test_standard_input_is_read_and_its_end_is_unknown(new_node):
    node = new_node(sources=[{"file": "-"}], stdin=subprocess.PIPE).connect()
    node.child.stdin.write(line("RAISE LOS port=p0").encode())
    node.child.stdin.flush()
    node.sends(0, 0, [0, 1])
    node.child.stdin.close()
    node.sends(0, 0, [0, 1, "unknown"])


def test_a_table_is_followed_through_bad_rows_rotation_and_a_restart(new_node):
    node = new_node(sources=[{"readings": "optics.csv"}])
    table = node.folder / "optics.csv"
    append(table, "Optics report\n" + HEADER + row(0, -40, ago=60) + row(0, -3, ago=30))
    append(table, row(1, -40, ago=3600))
    node.connect().sends(0, 1, [0])
    assert node.sent(1, 1) == [], "a value from an hour ago says nothing of now"

    append(table, row(1, "garbled") + row(0, "-30,5"))
    node.sends(0, 1, [0, 1])
    assert node.status()["sources"][0]["lost"] == {"unreadable row": 1}
    assert '"garbled" is not a number' in node.log

    node.stop()
    table.write_text(row(0, -2))
    node.connect().sends(0, 1, [0, 1, 0])

    table.rename(node.folder / "optics.csv.1")
    append(table, f'{{"time": {time.time()}, "host": "opt1", "port": "p1", "rx_dbm": -33}}\n')
    node.settled({1: [1]})


def test_a_series_that_stops_is_unknown_until_it_goes_on(new_node):
    node = new_node(sources=[{"readings": "optics.csv", "stale_after": "0.5s"}])
    append(node.folder / "optics.csv", HEADER)
    node.connect()
    append(node.folder / "optics.csv", row(0, -40))
    node.sends(0, 1, [1, "unknown"])
    append(node.folder / "optics.csv", row(0, -3))
    node.until(lambda: node.sent(0, 1)[:3] == [1, "unknown", 0])


def test_a_reload_may_add_a_metric_to_a_table(new_node):
    node = new_node(sources=[{"readings": "optics.csv"}])
    append(node.folder / "optics.csv", "time,device,rx_dbm,celsius\n")
    heat = {"bit": 2, "metric": "celsius", "above": 70}
    node.connect().reload(detectors={"loss": LOSS, "low-power": LOW_POWER, "heat": heat})
    append(node.folder / "optics.csv", f"{time.time()},opt1,-3,80\n")
    node.settled({0: [2]})


def test_a_log_and_a_table_in_utf_16_are_followed(new_node):
    node = new_node(sources=[{"file": "a.log"}, {"readings": "optics.csv"}])
    (node.folder / "a.log").write_text(line("RAISE LOS port=p0"), encoding="utf-16")
    table = f"time\tdevice\tport\trx_dbm\r\n{time.time()}\topt1\tp1\t-40\r\n"
    (node.folder / "optics.csv").write_text(table, encoding="utf-16")
    node.connect().settled({0: [0], 1: [1]})


def test_a_packed_log_is_refused_rather_than_taken_for_quiet(new_node):
    node = new_node(sources=[{"file": "a.log"}])
    (node.folder / "a.log").write_bytes(gzip.compress(line("RAISE LOS port=p0").encode()))
    assert "a.log: is packed" in node.command("run", code=2, timeout=30).stderr


def test_a_slow_classifier_delays_no_other_detector(new_node):
    judge = {"bit": 2, "classifier": "judge.py:judge", "metrics": ["rx_dbm"], "timeout": "1h"}
    node = new_node(sources=[{"readings": "optics.csv"}])
    node.write(detectors={"low-power": LOW_POWER, "judge": judge})
    (node.folder / "judge.py").write_text(
        "import os, time\n"
        "def judge(readings):\n"
        f"    while not os.path.exists('{node.folder}/go'): time.sleep(0.01)\n"
        "    return True\n"
    )
    append(node.folder / "optics.csv", HEADER)
    node.connect()
    append(node.folder / "optics.csv", row(0, -40))
    node.settled({0: [1]})
    assert node.sent(0, 2) == []
    (node.folder / "go").touch()
    node.settled({0: [1, 2]})
