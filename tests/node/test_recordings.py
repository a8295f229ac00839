import gzip
import math
import random
from zoneinfo import ZoneInfo

import pytest

from corrobit.bits import Value
from corrobit.errors import InputError
from corrobit.times import format_time, parse_time
from tests.node.rig import START, Rig, write_node
from vendor_node import Monitor, NodeSettings, Reading
from vendor_node.recordings import play
from vendor_node.recordings.readings import ReadingTable, read_readings

PARIS = ZoneInfo("Europe/Paris")
TIME = parse_time("2027-01-13T09:30:00Z")
DETECTORS = """
blip: {bit: 0, log: blip, hold: 5s}
los: {bit: 1, log: RAISE, clear: CLEAR}
hot: {bit: 2, metric: c, above: 70, for: 3s}
both: {bit: 3, all: [blip, hot]}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="r1.csv"):
        (tmp_path / name).write_text(text)
        return read_readings(tmp_path / name, PARIS, ["rx_dbm"])

    return read


@pytest.fixture
def played(tmp_path):
    def played(logs, readings=()):
        monitor = Monitor(NodeSettings.load(write_node(tmp_path, DETECTORS)))
        moments = list(play(monitor, logs, readings, START + 9000))
        assert [it[0] for it in moments] == sorted(it[0] for it in moments)
        return [change for _, changes in moments for change in changes]

    return played


@pytest.mark.parametrize(
    "text",
    [
        "time,device,component,metric,value\n2027-01-13T09:30:00Z,r1,p0,rx_dbm,-1234.5\n1,r1,,other,x",
        "Optics\n\nTimestamp;Host;Port;Rx dBm;Note\n;;;dBm;\n"
        "13.01.2027 10:30;r1;p0;-1.234,5;hi\nTotal;;;9;",
        'date,time,component,rx_dbm\n1/13/2027,10:30:00 AM,p0,"-1,234.5"',
        "time\tcomponent\trx_dbm\n13 Jan 2027 10:30 CET\tp0\t\N{MINUS SIGN}1 234.5 dBm",
        "time,component,rx_dbm\n20270113103000,p0,(1.2345e3)",
        "time,component,rx_dbm\n46400.4375,p0,-1234.5",
        "time;component;rx_dbm\n46400,4375;p0;-1234,5",
        f"time,component,rx_dbm\n{TIME * 1000:.0f},p0,-1234.5",
        f'{{"time": {TIME}, "device": "r1", "component": "p0", "rx_dbm": -1234.5}}\n{{"time": 1}}',
        f'// x\n[{{"Time": {TIME * 1e9:.0f}, "port": "p0",\n'
        '"metric": "RX_DBM", "value": "-1234.5"},]',
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read(text) == [Reading(TIME, "r1", "p0", "rx_dbm", -1234.5)]


def test_a_table_that_counts_seconds_has_no_spreadsheet_dates(read):
    assert [it.time for it in read("time,rx_dbm\n5,1\n46400.5,1")] == [5, 46400.5]


def test_a_file_named_after_its_metric_has_a_column_for_each_component(shared):
    path = shared("data/kddi/dataset_eval/rx-pps.tsv")
    readings = read_readings(path, PARIS, ["rx-pps"])
    header, *rows = path.read_text().splitlines()
    assert len(readings) == len(rows) * (header.count("\t") - 1)
    assert "+".join(readings[0][1:3]) == header.split("\t")[1]
    assert readings[0].value == float(rows[0].split("\t")[1])


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#DIV/0!", "null"])
def test_a_cell_with_no_value_is_not_zero(read, cell):
    assert math.isnan(read(f"time,rx_dbm\n5,{cell}")[0].value)


def test_other_rows_settle_what_one_leaves_open(read):
    first, _ = read("time;rx_dbm\n01/02/2027;1,234\n13/02/2027;0,5")
    assert (format_time(first.time, PARIS)[:10], first.value) == ("2027-02-01", 1.234)
    first, _ = read("time;rx_dbm\n01/02/2027;1,234\n02/13/2027;0.5")
    assert (format_time(first.time, PARIS)[:10], first.value) == ("2027-01-02", 1234)
    assert read("time;rx_dbm\n1;1.234\n2;0,5")[0].value == 1234


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("01/02/2027;1", ":2: .* day or the month"),
        ("10:30;1", ":2: .* not a date"),
        ("13 Jan 2027 10:30 XYZ;1", ":2: .* not a date"),
        (";1", ":2: .* not a date"),
        ("5;1,234", ":2: .* decimal mark"),
        ("5;about 3", ":2: .* not a number"),
        ("5;1 mW\n6;1 W", ":3: .* another unit"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_at_its_line(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"time;rx_dbm\n{rows}")


@pytest.mark.parametrize("line", ["{time: 2}", "7", '{"rx_dbm": 1}', '{"a":' * 100_000])
def test_a_bad_json_line_is_named(read, line):
    with pytest.raises(InputError, match=r"r1\.jsonl:2: "):
        read(f'{{"time": 1}}\n{line}', "r1.jsonl")


def test_a_growing_table_keeps_its_header(tmp_path):
    table = ReadingTable(tmp_path / "r1.csv", PARIS, ["c"])
    parts = ["", "time,c\n", "1,20\n", "time,c\n2,30\n"]
    assert [[it.value for it in table.read(part)] for part in parts] == [[], [], [20], [30]]


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"\xef\xbb\xbf" + data.rstrip(),
    ],
)
def test_a_log_may_be_packed_or_saved_elsewhere(played, tmp_path, pack):
    log, text = tmp_path / "r1.show.log", b"Jan  1 00:00:01 a: blip\nJan  1 00:00:30 a: RAISE\n"
    log.write_bytes(text)
    right = played([log])
    assert [it.time - START for it in right if it.value is Value.ONE] == [1, 30]
    log.write_bytes(pack(text))
    assert played([log]) == right


def test_a_damaged_gzip_file_is_refused(played, tmp_path):
    (tmp_path / "x.gz").write_bytes(gzip.compress(b"blip\n" * 100)[:-6])
    with pytest.raises(InputError, match="cut short"):
        played([tmp_path / "x.gz"])


def test_a_log_in_any_order_is_played_in_the_order_of_time(played, tmp_path):
    lines = [
        f"{format_time(START + n / 8)} r1 a: {['RAISE', 'CLEAR'][n % 2]}\n" for n in range(10_000)
    ]
    (tmp_path / "a.log").write_text("".join(lines))
    (tmp_path / "b.log").write_text("".join(lines[8000:] + lines[:8000]))
    assert played([tmp_path / "b.log"]) == played([tmp_path / "a.log"])


def test_a_long_log_is_sorted_as_it_streams_and_what_cannot_be_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("vendor_node.recordings._SORTED_AT_FIRST", 1)
    # Neighbours swapped, one stamp far ahead, and at the end one far behind.
    seconds = [9000, *(number ^ 1 for number in range(20_000)), 5]
    (tmp_path / "a.log").write_text(
        "".join(f"{format_time(START + it)} r1 a: blip\n" for it in seconds)
    )
    monitor = Monitor(NodeSettings.load(write_node(tmp_path, DETECTORS)))
    moments = list(play(monitor, [tmp_path / "a.log"], now=START + 20_000))
    assert (len(moments), monitor.counters.late_lines) == (20_002, 1)


@pytest.mark.parametrize("seed", range(5))
def test_playing_files_gives_what_a_live_node_gives(played, tmp_path, seed):
    chance, now = random.Random(seed), 0
    rig = Rig.of(tmp_path, DETECTORS)
    files = {"r1": [f"{format_time(START)} r1 a: hello"], "r2": [], "c": ["time,device,c"]}
    for _ in range(300):
        now += chance.choice([0.4375, 0.875, 2.625])  # No event ties with a timer.
        device, what = (
            chance.choice(["r1", "r2"]),
            chance.choice(["blip", "RAISE", "CLEAR", 20, 80]),
        )
        if isinstance(what, str):
            rig.at(now).line(what, device)
            files[device].append(f"{format_time(START + now)} {device} a: {what}")
        else:
            rig.read(now, device, c=what)
            files["c"].append(f"{START + now},{device},{what}")
    rig.at(now + 100).values()
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    assert played([tmp_path / "r1", tmp_path / "r2"], [tmp_path / "c"]) == rig.changes


@pytest.mark.parametrize(
    ("logs", "overdue"),
    [
        ([{0: "beat", 50: "beat", 100: "beat"}], []),
        ([{0: "beat", 50: "beat", 109: "chatter"}], []),
        ([{0: "beat", 50: "beat", 200: "chatter"}], [110]),
        ([{0: "beat", 50: "beat"}, {10: "chatter", 200: "chatter"}], [110]),
        ([{0: "chatter", 100: "beat"}], [60]),
        ([{}], []),
        ([], []),
    ],
)
@pytest.mark.parametrize("table", ["", f"{START - 900},r1,20\n{START + 900},r1,20"])
def test_a_line_is_overdue_only_while_the_logs_last(tmp_path, logs, overdue, table):
    detectors = "mute: {bit: 0, expect: beat, every: 1m, devices: r1}\nhot: {metric: c, above: 70}"
    monitor = Monitor(NodeSettings.load(write_node(tmp_path, detectors)))
    paths = [tmp_path / f"{number}.log" for number in range(len(logs))]
    for path, log in zip(paths, logs, strict=True):
        path.write_text("".join(f"{format_time(START + at)} r1 a: {log[at]}\n" for at in log))
    (tmp_path / "c.csv").write_text(f"time,device,c\n{table}")
    moments = play(monitor, paths, [tmp_path / "c.csv"], START + 9000)
    changes = [change for _, changes in moments for change in changes]
    assert [it.time - START for it in changes if it.value is Value.ONE] == overdue
