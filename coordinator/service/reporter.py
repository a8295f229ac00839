"""One node's changes on their way into the journal, whether they come by stream or by call."""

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
_CLOCK_SAMPLES = 6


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

    def report(self, batch: pb.Batch) -> list[pb.Refusal]:
        """Journal a batch, and say why any rows were set aside."""
        if fault := wire.fault_in(batch):
            raise StatusError(grpc.StatusCode.INVALID_ARGUMENT, fault)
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
        entry = entries.Reported(self.heard, self.vendor, self.number, self.epoch, batch, behind)
        if set_aside := self._recorder.tell(entry):
            width = self._recorder.engine.federation.layout.widths[self.vendor]
            first = sorted(set_aside, key=str)[: MAX_REFUSALS - len(refusals)]
            refusals += (_refusal(it, self.vendor, width) for it in first)
        for refusal in refusals:
            if refusal.message not in self.refused and len(self.refused) < MAX_REFUSALS:
                self.refused[refusal.message] = None
                log.warning("node %s: %s", self.name, refusal.message, extra={"node": self.name})
        return refusals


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
