"""Framing and following, on their own: however bytes arrive, each line is read once."""

import gzip
import json
import os
import shutil
import time
from contextlib import closing
from datetime import UTC

from hypothesis import given, settings
from hypothesis import strategies as st

from corrobit.times import parse_time
from tests.live_node.rig import append
from vendor_node.sources.follower import Follower
from vendor_node.sources.framing import Frames
from vendor_node.syslog import MAX_LINE_BYTES, Parser


def check_field_fault(shared, name, read):
    rows = map(json.loads, shared("cases/field-faults.jsonl").read_text().splitlines())
    (case,) = [row for row in rows if row["id"] == name]
    parser = Parser(UTC)
    parser.set_present(parse_time("2027-01-01T00:10:00Z"))
    lines = read(case["input"]).splitlines()
    for text, expected in zip(lines, case["expected"]["messages"], strict=True):
        time, _, host, message = parser.parse(text)
        assert (time, host.decode()) == (parse_time(expected["time"]), expected["host"])
        assert expected["message_contains"] in message.decode()


def drain(follower):
    return b"".join(block.lines for block in follower.blocks())


def test_the_field_fault_of_octet_counting(shared):
    def read(given):
        frames = Frames()
        return b"".join(frames.feed(chunk.encode()) for chunk in given["tcp_chunks"])

    check_field_fault(shared, "octet-counting", read)


def test_the_field_fault_of_copytruncate(shared, tmp_path):
    def read(given):
        first, _, _, second = given["steps"]
        append(log := tmp_path / "a.log", first["append"])
        with closing(Follower(log, None)) as follower:
            text = drain(follower)
            shutil.copy(log, tmp_path / "a.log.1")
            log.write_text(second["append"])
            return text + drain(follower) + drain(follower)

    check_field_fault(shared, "copytruncate", read)


@given(st.lists(st.tuples(st.booleans(), st.text("a1 <\n", max_size=12))), st.data())
def test_any_mix_of_framings_cut_anywhere_gives_each_message(messages, data):
    stream, expected = b"", []
    for counted, text in messages:
        body = f"<1>{text}.".encode()
        expected.append(body.replace(b"\n", b" "))
        stream += b"%d %s" % (len(body), body) if counted else expected[-1] + b"\n"
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    frames = Frames()
    pieces = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert b"".join(map(frames.feed, pieces)).splitlines() == expected


def test_a_huge_frame_is_cut_without_being_held():
    frames, size = Frames(), 50 * MAX_LINE_BYTES
    text = frames.feed(b"%d <" % (size + 1))
    for _ in range(50):
        text += frames.feed(b"x" * MAX_LINE_BYTES)
        assert len(frames.held) <= MAX_LINE_BYTES + 10
    text += frames.feed(b"<1>next\n")
    assert [len(line) for line in text.splitlines()] == [MAX_LINE_BYTES, 7]
    assert frames.take_cut() == 1


def test_lines_that_were_rotated_and_packed_while_the_node_was_away_are_read(tmp_path):
    append(log := tmp_path / "a.log", "1\n")
    with closing(Follower(log, None)) as before:
        drain(before)
    for age, text in [(3, b"0\n"), (2, b"1\n2\n"), (1, b"3\n")]:
        (packed := tmp_path / f"a.log.{age}.gz").write_bytes(gzip.compress(text))
        os.utime(packed, (10 - age, 10 - age))
    log.write_text("4\n")
    with closing(Follower(log, before.place)) as after:
        assert drain(after) == b"2\n3\n4\n"


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["write", "half", "read", "restart", "rename", "copytruncate"])))
def test_each_line_is_read_once_through_rotations_and_restarts(tmp_path_factory, steps):
    log = tmp_path_factory.mktemp("logs") / "a.log"
    append(log, written := "first\n")
    follower = Follower(log, None)
    text = drain(follower)
    for number, step in enumerate([*steps, "write", "read"], 1):
        if step in ("write", "half"):
            append(log, more := f"line {number}" + "\n" * (step == "write"))
            written += more
        elif step == "read":
            text += drain(follower)
        elif step == "restart":
            follower.close()
            follower = Follower(log, follower.place)
        elif log.read_text().endswith("\n"):
            rotated = log.with_name(f"a.log.{number}")
            (shutil.move if step == "rename" else shutil.copy)(log, rotated)
            os.utime(rotated, (number, number))
            log.write_text("")
    follower.close()
    assert text.decode() == written


@given(st.sampled_from([("utf-16-le", "\r\n"), ("utf-16-be", "\n"), ("utf-8", "\r")]), st.data())
def test_a_file_as_windows_or_a_mac_writes_it_is_followed(tmp_path_factory, form, data):
    encoding, newline = form
    log, lines = (
        tmp_path_factory.mktemp("logs") / "a.csv",
        ["a", "\u010a\u0a00 é", "\U0001f4a5", "z"],
    )
    whole = ("\ufeff" + newline.join([*lines, ""])).encode(encoding)
    cuts = data.draw(st.lists(st.integers(0, len(whole))))
    text, place = b"", None
    for cut in [*sorted(cuts), len(whole)]:
        with log.open("ab") as file:
            file.write(whole[file.tell() : cut])
        with closing(Follower(log, place)) as follower:
            text, place = text + drain(follower), follower.place
    assert text.decode("utf-8-sig").replace("\r", "").split("\n") == [*lines, ""]


def test_status_says_which_bits_wait_for_a_metric_that_never_comes(new_node):
    detectors = {
        "low": {"bit": 1, "metric": "RX_dbm", "below": -28},
        "hot": {"metric": "temprature", "above": 70},
        "either": {"bit": 2, "any": ["low", "hot"]},
    }
    node = new_node(sources=[{"readings": "optics.csv"}], detectors=detectors)
    append(node.folder / "optics.csv", "time,device,metric,value\n")
    assert len(node.connect().status()["starved"]) == 2
    now = time.time()
    append(node.folder / "optics.csv", f"{now},opt1,rx_dbm,-3\n{now},opt1,temperature,40\n")
    node.until(lambda: len(node.status()["starved"]) == 1)
    [line] = [it for it in node.command("status").stdout.splitlines() if "no reading" in it]
    assert line.split()[:2] == ["2", "hot"]
    assert 'no reading of "temprature" has come. Check its spelling' in line
