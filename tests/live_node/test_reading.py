"""Framing and following, on their own: however bytes arrive, each line is read once."""

import json
import os
import shutil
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
