import json
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrobit.times import parse_time
from vendor_node.recordings.logs import records
from vendor_node.syslog import MAX_LINE_BYTES, Parser

NOW = parse_time("2027-01-01T00:10:00Z")


def parse(line, zone=UTC, now=NOW):
    parser = Parser(zone)
    parser.set_present(now)
    return parser.parse(line if isinstance(line, bytes) else line.encode())


def test_every_napalm_line_gives_its_host_and_time(shared):
    samples = sorted(shared("data/napalm-logs").rglob("syslog.msg"))
    assert len(samples) == 82
    for sample in samples:
        right = json.loads(sample.with_name("yang.json").read_text())
        details = right["message_details"]
        moment, _, host, message = parse(sample.read_bytes())
        # napalm-logs takes the routing engine of "re0.vmx01" apart, and we keep the name as sent.
        prefix = details.get("hostPrefix") or ""
        assert host.decode() == prefix + details["host"], sample
        written = datetime.fromtimestamp(
            moment, ZoneInfo("CET") if b"MEST" in sample.read_bytes() else UTC
        )
        assert f"{written:%H:%M:%S}" == details["time"][:8], sample
        year, month, day = written.timetuple()[:3]
        name = f"{written:%b}"
        dates = [
            f"{name} {day}",
            f"{year} {name} {day}",
            f"{year}-{name}- {day}",
            f"{year}-{name}-{day}",
        ]
        dates += [f"{written:%Y-%m-%d}", f"{year}-{month}-{day}"]
        assert " ".join(details["date"].split()) in dates, sample
        assert details["message"].strip(" :")[-20:].encode() in message, sample


def test_every_line_of_the_cisco_logs_parses(shared):
    logs = sorted(shared("data/cisco-telemetry").rglob("*.log"))
    assert len(logs) == 15
    for log in logs:
        stamped = [it for it in records(log, Parser(), NOW) if it[0] and it[3]]
        assert len(stamped) == log.read_bytes().count(b"/CPU0:Aug") > 0, log
        for moment, trusted, host, message in stamped:
            assert f"{datetime.fromtimestamp(moment, UTC):%F}" == "2026-08-04"
            assert (trusted, host) == (True, None)
            assert message.split()[0].endswith(b"]:")


@pytest.mark.parametrize(
    "case", ["new-year", "cisco-counter-no-host", "cisco-star", "bom", "message-repeated"]
)
def test_field_faults(faults, case):
    moment, _, host, message = parse(faults[case]["input"])
    right = faults[case]["expected"]
    assert moment == pytest.approx(parse_time(right["time"]), abs=1e-4)
    assert (host and host.decode()) == right["host"]
    assert right["message_contains"] in message.decode()


LINK = "%LINK-3-UPDOWN: Interface Gi0/1"
DIALECTS = [
    ("<3>Jan  1 00:04:12 r1 ", "2027-01-01T00:04:12", "r1"),
    ("Jan 1 00:04:12 r1 ", "2027-01-01T00:04:12", "r1"),
    ("Jan 01 00:04:12 192.0.2.1 ", "2027-01-01T00:04:12", "192.0.2.1"),
    ("Jan 01 00:04:12 2001:db8::1 ", "2027-01-01T00:04:12", "2001:db8::1"),
    ("Jan  1 00:04:12 R1 ", "2027-01-01T00:04:12", "R1"),
    ("Jan  1 00:04:12 CORE ", "2027-01-01T00:04:12", "CORE"),
    ("JAN  1 00:04:12 r1 ", "2027-01-01T00:04:12", "r1"),
    ("Jan  1 00:04:12 2027 r1 ", "2027-01-01T00:04:12", "r1"),
    ("Jan  2 00:09:00 r1 ", "2027-01-02T00:09:00", "r1"),
    ("Jan  2 00:11:00 r1 ", "2026-01-02T00:11:00", "r1"),
    ("Feb 29 12:00:00 r1 ", "2024-02-29T12:00:00", "r1"),
    ("Dec 31 23:59:60 r1 ", "2027-01-01T00:00:00", "r1"),
    ("<3>Jan  1 00:04:12 ", "2027-01-01T00:04:12", None),
    ("2027-01-01T01:04:12.5+01:00 r1 ", "2027-01-01T00:04:12.5", "r1"),
    ("2027-01-01T05:34:12+0530 r1 ", "2027-01-01T00:04:12", "r1"),
    ("2027-01-01 00:04:12,250 r1 ", "2027-01-01T00:04:12.25", "r1"),
    ("2027/01/01 00:04:12 r1 ", "2027-01-01T00:04:12", "r1"),
    ("[2027-01-01 00:04:12] r1 ", "2027-01-01T00:04:12", "r1"),
    ("<3>1 2027-01-01T00:04:12Z r1 app 7 ID - ", "2027-01-01T00:04:12", "r1"),
    (
        '<3>1 2027-01-01T00:04:12Z r1 a - - [x@1 k="a\\"] b"][y@1] \ufeff',
        "2027-01-01T00:04:12",
        "r1",
    ),
    ("<3>1 2027-01-01T00:04:12Z - app - - - ", "2027-01-01T00:04:12", None),
    ("<3>1 - r1 app - - - ", None, "r1"),
    ("77 <3>1 2027-01-01T00:04:12Z r1 app - - - ", "2027-01-01T00:04:12", "r1"),
    ("<187>9: Jan  1 00:04:12: ", "2027-01-01T00:04:12", None),
    ("<187>9: 000123: Jan  1 00:04:12.250: ", "2027-01-01T00:04:12.25", None),
    ("<187>9: r1: 000123: Jan  1 2027 00:04:12.250 UTC: ", "2027-01-01T00:04:12.25", "r1"),
    ("<187>9: r1: Dec 31 19:04:12 EST: ", "2027-01-01T00:04:12", "r1"),
    ("<187>9: Jan  1 01:04:12.000 CET: ", "2027-01-01T00:04:12", None),
    ("<187>9: r1: Jan  1 05:34:12 IST: ", "2027-01-01T00:04:12", "r1"),
    ("<187>9: r1: Jan  1 00:04:12 Office: ", "2027-01-01T00:04:12", "r1"),
    ("<187>9: r1: Jan  1 08:04:12 GMT+8: ", "2027-01-01T00:04:12", "r1"),
    ("<187>: 2027 Jan  1 00:04:12 UTC: ", "2027-01-01T00:04:12", None),
    ("<187>Jan 01 2027 00:04:12 fw1 : ", "2027-01-01T00:04:12", "fw1"),
    ("<187>9: r1: Jan  1 00:04:12 Eastern_US: ", "2027-01-01T00:04:12", "r1"),
    ('<187>9: r1: [syslog@9 s_sn="12"]: 0012: Jan  1 00:04:12: ', "2027-01-01T00:04:12", "r1"),
    ('<187>9: [syslog@9 s_sn="12"]: Jan  1 00:04:12: ', "2027-01-01T00:04:12", None),
    ("<187>9: r1: SLOT 2: Jan  1 00:04:12: ", "2027-01-01T00:04:12", "r1"),
    ("<187>9: SLOT 2:Jan  1 00:04:12: ", "2027-01-01T00:04:12", None),
    ("<187>9: r1: 3w2d: ", None, "r1"),
    ("<187>9: 00:04:12: ", None, None),
    ("<187>9: ", None, None),
    ("", None, None),
]


@pytest.mark.parametrize(("header", "moment", "host"), DIALECTS)
@pytest.mark.parametrize("ending", ["", "\r", "\0"])
def test_dialects(header, moment, host, ending):
    found = parse(header + LINK + ending)
    assert found[0] == (moment and pytest.approx(parse_time(moment), abs=1e-4))
    assert found[2:] == (host and host.encode(), LINK.encode())


@pytest.mark.parametrize(("mark", "trusted"), [("*", False), (".", False), (" ", True), ("", True)])
@pytest.mark.parametrize("ahead", ["", "<189>8: ", "<189>8: r1: ", "<189>8: 0012: ", "<189>r1: "])
def test_cisco_clock_marks(ahead, mark, trusted):
    moment, found, _, message = parse(f"{ahead}{mark}Jan  1 00:05:01 UTC: {LINK}")
    assert (moment, found, message) == (NOW - 299, trusted, LINK.encode())


def test_the_nodes_zone_places_a_stamp_and_settles_a_shared_name():
    dublin, july = ZoneInfo("Europe/Dublin"), parse_time("2027-07-01T12:00:00Z")
    assert parse("Jul  1 13:00:00 r1 x: y", dublin, july)[0] == july
    assert parse("9: Jul  1 13:00:00 IST: %X-1-Y: z", dublin, july)[0] == july


@pytest.mark.parametrize("utc", ["00:30", "01:30"])
def test_the_repeated_hour_of_autumn_is_read_as_the_present(utc):
    now = parse_time(f"2026-10-25T{utc}:00Z")
    assert parse("Oct 25 02:30:00 r1 x: y", ZoneInfo("Europe/Paris"), now)[0] == now


def test_bytes_that_are_not_utf8_spoil_only_themselves():
    assert parse(b"Jan  1 00:10:00 r1 a: 45\xb0C") == (NOW, True, b"r1", "a: 45\ufffdC".encode())


@given(st.sampled_from(DIALECTS), st.integers(0, 60), st.binary(max_size=4), st.integers(0, 3))
def test_a_damaged_header_never_raises(dialect, at, junk, cut):
    line = (dialect[0] + LINK).encode()
    parse(line[:at] + junk + line[at + cut :])[3].decode()


@pytest.mark.parametrize("unit", ["1: ", "a", " ", "[", '["', "a:", "1", "a b ", "\\"])
@pytest.mark.parametrize("start", ["", "<3>1 - a b c d ", "date=2027-01-01 time=00:00:00 ", "9: "])
def test_the_longest_line_is_parsed_in_linear_time(start, unit):
    began = time.process_time()
    parse((start + unit * MAX_LINE_BYTES)[:MAX_LINE_BYTES])
    assert time.process_time() - began < 0.5  # Quadratic would be many seconds.


@pytest.mark.parametrize(
    ("line", "time", "trusted"),
    [
        (b"<134>1 1798761601.250000000 MX84_2 events failover", 1798761601.25, True),
        (b"1798761601.250000000 MX84_2 events failover", 1798761601.25, True),
        (b"<134>1 946684900.500000000 MX84_2 events failover", 946684900.5, False),
    ],
)
def test_meraki_counts_seconds_since_1970(line, time, trusted):
    assert Parser().parse(line) == (time, trusted, b"MX84_2", b"events failover")
