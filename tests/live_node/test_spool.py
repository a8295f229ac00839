"""The spool and the disclosure record keep within their limits."""

from contextlib import closing

import pytest

from corrobit import wire
from corrobit.bits import Change, Value
from corrobit.errors import InputError
from corrobit.v1 import federation_pb2 as pb
from vendor_node.live import disclosure
from vendor_node.live.spool import Spool
from vendor_node.live.state import State


def batches(spool):
    found, sequence = [], 0
    while row := spool.after(sequence):
        sequence, message = row
        found.append(pb.NodeMessage.FromString(message).batch)
    return found


def test_only_what_was_committed_outlives_the_node(tmp_path):
    with State.own(tmp_path) as state:
        spool = Spool(state, 2**20)
        spool.add([Change("kept", 1, Value.ONE, 1)])
        state.commit()
        spool.add([Change("never sent", 1, Value.ONE, 2)])
    with State.own(tmp_path) as state:
        again = Spool(state, 2**20)
        assert (again.epoch, again.sequence) == (spool.epoch, 1)
        assert [batch.scopes for batch in batches(again)] == [["kept"]]


def test_a_long_outage_keeps_the_newest_changes_in_a_bounded_file(tmp_path):
    with State.own(tmp_path) as state:
        spool = Spool(state, 50_000)
        for time in range(1, 10_001):
            spool.add([Change("s1", 1, Value.ONE, time)])
        state.commit()
        kept = [row.time for batch in batches(spool) for row in wire.decode_batch(batch)]
    assert kept == list(range(spool.dropped_rows + 1, 10_001))
    assert spool.bytes <= 50_000
    assert spool.needs_snapshot
    assert (tmp_path / "node.db").stat().st_size < 2 * 50_000 + 2**16


def test_a_large_snapshot_is_split_between_scopes():
    values = Value.ZERO, Value.ONE, Value.UNKNOWN
    rows = [Change(f"s{n}", 1 << value, value, 1) for n in range(8000) for value in values]
    with closing((state := State.in_memory()).db):
        spool = Spool(state, 2**30)
        spool.add_snapshot(rows)
        parts = batches(spool)
    assert [row for part in parts for row in wire.decode_batch(part)] == rows
    assert [part.snapshot for part in parts] == [pb.SNAPSHOT_PART] * 2 + [pb.SNAPSHOT_END]
    assert all(len(it.scopes) <= wire.MAX_BATCH_ROWS and len(it.scopes) % 3 == 0 for it in parts)


def test_damaged_state_is_explained_and_left_alone(tmp_path):
    (tmp_path / "node.db").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="Move it away"), State.own(tmp_path):
        pass
    assert (tmp_path / "node.db").read_bytes() == b"not a database" * 100


def test_the_disclosure_record_is_bounded_and_says_when_it_is_not_whole(tmp_path):
    with closing(disclosure.Recorder(tmp_path, 8000)) as recorder:
        recorder.record(b"first", 0)
        assert disclosure.is_whole(tmp_path)
        for time in range(1, 1001):
            recorder.record(b"x" * 40, time)
    files = sorted((tmp_path / "disclosure").iterdir())
    assert sum(file.stat().st_size for file in files) <= 8000 + 100
    assert not disclosure.is_whole(tmp_path)

    files[-1].write_bytes(files[-1].read_bytes()[:-7])
    times = [time for time, _ in disclosure.read(tmp_path)]
    assert times == list(range(int(times[0]), 1000))
