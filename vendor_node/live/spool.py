"""Batches that the coordinator has not yet acknowledged, numbered and ready to send."""

import logging
import secrets
from collections.abc import Iterator, Mapping, Sequence

from corrobit import wire
from corrobit.bits import Change
from corrobit.v1 import federation_pb2 as pb
from vendor_node.live.state import State

log = logging.getLogger(__name__)

# The most that a row takes beside its scope and its bits: two tags and lengths, a value, a time.
_ROW_OVERHEAD = 20
_BATCH_OVERHEAD = 2**16  # Room for a revision of every bit.


class Spool:
    """Writes into the state's open transaction: commit before anything new may be sent."""

    def __init__(self, state: State, limit: int):
        self._state, self._db, self.limit = state, state.db, limit
        self.epoch: int = state.get("epoch") or secrets.randbelow(2**63 - 1) + 1
        self.sequence: int = state.get("sequence", 0)
        self.dropped_rows: int = state.get("dropped_rows", 0)
        self.revisions: Mapping[int, int] = {}
        self.needs_snapshot = False
        self.batches = self.bytes = 0
        self._count(+1, "SELECT length(message) FROM batches")
        state.put("epoch", self.epoch)
        state.commit()

    def add(self, changes: Sequence[Change]) -> None:
        for rows in _split(changes):
            self._append(rows, pb.SNAPSHOT_NONE)
        self._trim()

    def add_snapshot(self, changes: Sequence[Change]) -> None:
        *parts, end = list(_split(changes)) or [[]]
        for rows in parts:
            self._append(rows, pb.SNAPSHOT_PART)
        self._append(end, pb.SNAPSHOT_END)
        self.needs_snapshot = False

    @property
    def holds_snapshot(self) -> bool:
        return self._db.execute("SELECT 1 FROM batches WHERE snapshot").fetchone() is not None

    def drop_snapshots(self) -> None:
        """A new stream gets a new snapshot, so links that come and go pile none up."""
        self._count(-1, "DELETE FROM batches WHERE snapshot RETURNING length(message)")

    def after(self, sequence: int) -> tuple[int, bytes] | None:
        """The next batch's number and its encoded `NodeMessage`."""
        query = "SELECT sequence, message FROM batches WHERE sequence > ? ORDER BY 1 LIMIT 1"
        row: tuple[int, bytes] | None = self._db.execute(query, (sequence,)).fetchone()
        return row

    def acknowledge(self, sequence: int) -> None:
        query = "DELETE FROM batches WHERE sequence <= ? RETURNING length(message)"
        self._count(-1, query, sequence)
        # State that was restored from a backup is behind, and its numbers would be ignored.
        self.sequence = max(self.sequence, sequence)

    def _append(self, rows: Sequence[Change], snapshot: pb.Snapshot.ValueType) -> None:
        self.sequence += 1
        batch = wire.encode_batch(self.sequence, rows, snapshot)
        batch.revisions.update(self.revisions)
        values = (
            self.sequence,
            len(rows),
            snapshot,
            pb.NodeMessage(batch=batch).SerializeToString(),
        )
        self._count(
            +1, "INSERT INTO batches VALUES (?, ?, ?, ?) RETURNING length(message)", *values
        )
        self._state.put("sequence", self.sequence)

    def _trim(self) -> None:
        """Drop the oldest changes past the limit. The newest batch and snapshots always stay."""
        query = "SELECT sequence, rows FROM batches WHERE NOT snapshot AND sequence < ? ORDER BY 1"
        while self.bytes > self.limit:
            oldest = self._db.execute(f"{query} LIMIT 1", (self.sequence,)).fetchone()
            if oldest is None:
                return
            sequence, rows = oldest
            self._count(
                -1, "DELETE FROM batches WHERE sequence = ? RETURNING length(message)", sequence
            )
            if not self.needs_snapshot:
                log.warning("the spool is full, so its oldest changes go. Raise `spool: limit:`.")
            self.dropped_rows += rows
            self.needs_snapshot = True
            self._state.put("dropped_rows", self.dropped_rows)

    def _count(self, sign: int, query: str, *values: object) -> None:
        """Run a query that gives the size of each batch that comes or goes."""
        for (size,) in self._db.execute(query, values):
            self.batches += sign
            self.bytes += sign * size


def _split(changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
    """Cut into batches within the protocol's limits, and between rows that apply as one last."""
    if not changes:
        return
    widest = max(len(row.scope.encode()) + row.bits.bit_length() // 8 + 1 for row in changes)
    most = min(
        wire.MAX_BATCH_ROWS, (wire.MAX_MESSAGE_BYTES - _BATCH_OVERHEAD) // (widest + _ROW_OVERHEAD)
    )
    start = 0
    while len(changes) - start > most:
        cuts = range(start + most, start, -1)
        cut = next((at for at in cuts if not _as_one(changes[at - 1], changes[at])), cuts[0])
        yield changes[start:cut]
        start = cut
    yield changes[start:]


def _as_one(row: Change, following: Change) -> bool:
    return (row.scope, row.time) == (following.scope, following.time)
