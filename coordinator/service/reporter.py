"""One node's changes on their way into the journal, whether they come by stream or by call."""

import asyncio
import logging
import time
from collections import deque

import grpc

from coordinator.engine import entries
from coordinator.engine.intake import SetAside
from coordinator.federation.scopes import MAX_ID_LENGTH
from coordinator.service.callers import StatusError
from coordinator.service.calls import Call
from coordinator.service.recorder import Recorder
from corrobit import wire
from corrobit.times import format_duration
from corrobit.v1 import federation_pb2 as pb

log = logging.getLogger(__name__)

MAX_REFUSALS = 20
# We number the batches of a node that calls `Report`. Hello refuses this epoch, so no stream
# could ever take those numbers for acknowledgements of its own.
EPOCH_OF_CALLS = 0x5245_504F_5254_0001
_CLOCK_SAMPLES = 6
_ROWS_PER_SLICE = 100


class Reporter:
    def __init__(self, vendor: str, number: int, epoch: int, call: Call, recorder: Recorder):
        self.vendor, self.number, self.epoch = vendor, number, epoch
        self.name = f"{vendor}/{number}"
        self.call, self._recorder = call, recorder
        self.heard = recorder.now()
        self.changes = 0
        self.delay: float | None = None
        """How long its latest change took from the event to here."""
        self.owes_snapshot = True
        self.refused: dict[str, None] = {}
        """Why changes were set aside: the first few reasons."""
        self._lags: deque[float] = deque(maxlen=_CLOCK_SAMPLES)

    @property
    def lag(self) -> float:
        """How far the node's clock is behind ours. The least sample has the least delay in it."""
        return min(self._lags, default=0)

    @property
    def heartbeat_ms(self) -> int:
        silent_after = self._recorder.engine.federation.settings.silent_after
        return min(round(silent_after / wire.MISSED_HEARTBEATS * 1000), 2**32 - 1)

    @property
    def sequence(self) -> int:
        """Of the last batch that the engine took."""
        return self._recorder.engine.state.intake.node(self.vendor, self.number).sequence

    def join(self) -> None:
        recorder = self._recorder
        recorder.tell(entries.Joined(recorder.now(), self.vendor, self.number, self.epoch))

    def hear_clock(self, microseconds: int) -> None:
        if microseconds:
            self._lags.append(self.heard - microseconds / 1e6)
            if abs(self.lag) > self.call.allowance.limits.clock:
                raise StatusError(
                    grpc.StatusCode.FAILED_PRECONDITION,
                    f"This node's clock is {format_duration(abs(self.lag))} "
                    f"{'behind' if self.lag > 0 else 'ahead'}. Set it, and send microseconds.",
                )

    async def report(self, batch: pb.Batch) -> tuple[list[pb.Refusal], int]:
        """Journal a batch. Says why any rows were set aside, and how many are yet to be paid for.

        While a quieter vendor is reporting, a large batch goes in slices, each paid for in turn.
        """
        if fault := wire.fault_in(batch):
            raise StatusError(grpc.StatusCode.INVALID_ARGUMENT, fault)
        refusals: list[pb.Refusal] = []
        rows, is_ours = len(batch.times), self.epoch == EPOCH_OF_CALLS
        end = 0
        while True:
            if is_ours:  # Then each slice can have a number of its own.
                batch.sequence = self.sequence + 1
            start = end if is_ours else self._rows_taken(batch)
            end = self._end_of_slice(batch, start)
            piece = batch if end - start == rows else _slice(batch, start, end)
            refusals += self._journal(piece, 0 if end == rows or is_ours else end)
            if end == rows:
                return refusals[:MAX_REFUSALS], rows - start
            await self.call.pay(end - start)
            await asyncio.sleep(0)
            if self.call.ending:  # A newer stream may speak for this node by now.
                raise self.call.ending
            self.heard = self._recorder.now()

    def _rows_taken(self, batch: pb.Batch) -> int:
        """By earlier slices, on this stream or on one that broke off."""
        *which, rows = self._recorder.engine.state.unfinished.get(self.name, (0, 0, 0))
        is_it = which == [self.epoch, batch.sequence] and batch.sequence > self.sequence
        return min(rows, len(batch.times)) if is_it else 0

    def _end_of_slice(self, batch: pb.Batch, start: int) -> int:
        scopes, times, end = batch.scopes, batch.times, start + _ROWS_PER_SLICE
        if (
            end >= len(times)
            or batch.sequence <= self.sequence
            or not self.call.allowance.must_give_way(time.monotonic())
        ):
            return len(times)
        # Neighbouring rows with one scope and time are one event.
        while end < len(times) and (scopes[end], times[end]) == (scopes[end - 1], times[end - 1]):
            end += 1
        return end

    def _journal(self, batch: pb.Batch, unfinished: int) -> list[pb.Refusal]:
        self.changes += len(batch.times)
        refusals: list[pb.Refusal] = []
        if self.call.reach and (outside := self.call.reach.outside(batch.scopes[:])):
            batch = _without(batch, outside)
            refusals += map(_out_of_reach, sorted(outside)[:MAX_REFUSALS])
        # A clock that is ahead needs no correction: no event counts as later than its arrival.
        lag = self.lag
        if batch.times and batch.snapshot == pb.SNAPSHOT_NONE:
            self.call.allowance.claim_right_of_way(time.monotonic())
            self.delay = max(0, self.heard - batch.times[-1] / 1e6 - lag)
        behind = lag if lag > self._recorder.engine.federation.settings.skew else 0
        entry = entries.Reported(
            self.heard, self.vendor, self.number, self.epoch, batch, behind, unfinished
        )
        if set_aside := self._recorder.tell(entry):
            width = self._recorder.engine.federation.layout.widths[self.vendor]
            first = sorted(set_aside, key=str)[: MAX_REFUSALS - len(refusals)]
            refusals += (_refusal(it, self.vendor, width) for it in first)
        for refusal in refusals:
            if refusal.message not in self.refused and len(self.refused) < MAX_REFUSALS:
                self.refused[refusal.message] = None
                log.warning("node %s: %s", self.name, refusal.message, extra={"node": self.name})
        return refusals


def _slice(batch: pb.Batch, start: int, end: int) -> pb.Batch:
    goes_on = batch.snapshot == pb.SNAPSHOT_END and end < len(batch.times)
    return pb.Batch(
        sequence=batch.sequence,
        scopes=batch.scopes[start:end],
        bits=batch.bits[start:end],
        values=batch.values[start:end],
        times=batch.times[start:end],
        snapshot=pb.SNAPSHOT_PART if goes_on else batch.snapshot,
        revisions=batch.revisions,
    )


def _without(batch: pb.Batch, scopes: set[str]) -> pb.Batch:
    kept = [row for row, scope in enumerate(batch.scopes) if scope not in scopes]
    return pb.Batch(
        sequence=batch.sequence,
        scopes=[batch.scopes[row] for row in kept],
        bits=[batch.bits[row] for row in kept],
        values=[batch.values[row] for row in kept],
        times=[batch.times[row] for row in kept],
        snapshot=batch.snapshot,
        revisions=batch.revisions,
    )


def _out_of_reach(scope: str) -> pb.Refusal:
    message = (
        f"This node may not speak of the scope {scope[:MAX_ID_LENGTH]!r}. "
        "Leave it out, or ask the operator to allow it with `corrobit confine`."
    )
    return pb.Refusal(code=grpc.StatusCode.PERMISSION_DENIED.value[0], message=message)


def _refusal(change: SetAside, vendor: str, width: int) -> pb.Refusal:
    if change.scope is not None:
        code = grpc.StatusCode.NOT_FOUND
        message = (
            f"The federation has no scope {change.scope!r}. Use an id from the operator's "
            f"`corrobit handout {vendor}`, or ask the operator to add it."
        )
    elif change.revision is not None:
        code = grpc.StatusCode.FAILED_PRECONDITION
        message = (
            f"{vendor}.{change.bit} is unknown, as its revision {change.revision} is not the "
            "accepted one. The operator accepts it in federation.yaml, under the vendor: "
            f"`revisions: {{{change.bit}: {change.revision}}}`."
        )
    else:
        code = grpc.StatusCode.OUT_OF_RANGE
        message = (
            f"Bit {change.bit} is out of range: {vendor} has {width} bits (0-{width - 1}). "
            "Pick a free bit, or ask the operator to widen the vendor."
        )
    return pb.Refusal(code=code.value[0], message=message)
