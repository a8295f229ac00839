"""One node's stream: batches in, acknowledgements and results out."""

import asyncio
import functools
import logging
from collections import deque

import grpc

from coordinator.engine import entries
from coordinator.engine.intake import SetAside
from coordinator.service.callers import Caller, Context, StatusError, invalid
from coordinator.service.recorder import Recorder
from coordinator.store.archive import Archive
from corrobit import wire
from corrobit.bits import Result
from corrobit.v1 import federation_pb2 as pb

log = logging.getLogger(__name__)

MAX_REFUSALS = 20
_RESULTS_PER_MESSAGE = 1000
_MAX_UNSENT_RESULTS = 20_000
_CLOCK_SAMPLES = 6


class Session:
    def __init__(
        self,
        hello: pb.Hello,
        caller: Caller,
        context: Context,
        recorder: Recorder,
        archive: Archive,
    ):
        self.vendor, self.number = hello.vendor, hello.node
        self.name = f"{hello.vendor}/{hello.node}"
        self.caller = caller
        self.heard = recorder.now()
        self.messages = self.changes = 0
        self.delay: float | None = None
        """How long its latest change took from the event to here."""
        self.refused: dict[str, None] = {}
        """Why changes were set aside: the first few reasons."""
        self._hello, self._context = hello, context
        self._recorder, self._archive = recorder, archive
        self._ending: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._lags: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._hear_clock(hello.time)

        self._to_send = asyncio.Event()
        self._welcome_due = False
        self._ack: pb.Ack | None = None
        self._cursor = 0
        self._results: list[Result] = []
        self._must_catch_up = True
        self._finishing = False

    @property
    def lag(self) -> float:
        """How far the node's clock is behind ours. The least sample has the least delay in it."""
        return min(self._lags, default=0)

    async def run(self) -> None:
        """Serve the stream until the node closes it or `end` is called."""
        still_open = self._join()
        tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write(still_open))]
        try:
            waits = [*tasks, self._ending]
            done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*done)
        finally:
            for task in (*tasks, self._ending):
                task.cancel()

    def end(self, error: StatusError) -> None:
        if not self._ending.done():
            self._ending.set_exception(error)

    def welcome_again(self) -> None:
        self._welcome_due = True
        self.refused.clear()
        self._to_send.set()

    def offer(self, results: list[Result]) -> None:
        """Queue stored results. For a node that does not read them, they wait on disk instead."""
        self._results += results
        if len(self._results) > _MAX_UNSENT_RESULTS:
            self._results, self._must_catch_up = [], True
        self._to_send.set()

    def _join(self) -> list[Result]:
        """Journal the node's arrival, and return the open results from before its time."""
        hello, recorder = self._hello, self._recorder
        recorder.tell(entries.Joined(recorder.now(), self.vendor, self.number, hello.epoch))
        state = recorder.engine.state
        node = state.intake.node(self.vendor, self.number)
        latest = state.broadcast.cursors[self.vendor]
        self._cursor = min(hello.results_after or wire.microseconds(node.joined), latest)
        if hello.results_after:
            return []
        return [it for it in state.broadcast.open_results(self.vendor) if it.cursor <= self._cursor]

    async def _read(self) -> None:
        recorder = self._recorder
        while (message := await self._context.read()) is not grpc.aio.EOF:
            self.heard = recorder.now()
            self.messages += 1
            match message.WhichOneof("kind"):
                case "batch":
                    self._report(message.batch)
                case "heartbeat":
                    self._hear_clock(message.heartbeat.time)
                case "hello":
                    raise invalid("Hello came twice. Send it once, first.")
            if recorder.is_behind:
                await recorder.stored()
        # The node has finished sending, but is still owed its last acknowledgement.
        await recorder.stored()
        self._finishing = True
        self._to_send.set()
        await self._ending

    def _report(self, batch: pb.Batch) -> None:
        if self._ending.done():
            return
        _check(batch)
        self.changes += len(batch.times)
        # A clock that is ahead needs no correction: no event counts as later than its arrival.
        lag = self.lag
        if batch.times and batch.snapshot == pb.SNAPSHOT_NONE:
            self.delay = max(0, self.heard - batch.times[-1] / 1e6 - lag)
        behind = lag if lag > self._recorder.engine.federation.settings.skew else 0
        entry = entries.Reported(
            self.heard, self.vendor, self.number, self._hello.epoch, batch, behind
        )
        refusals = self._refuse(self._recorder.tell(entry))
        self._recorder.when_stored(functools.partial(self._acknowledge, batch.sequence, refusals))

    def _refuse(self, set_aside: set[SetAside]) -> list[pb.Refusal]:
        if not set_aside:
            return []
        width = self._recorder.engine.federation.layout.widths[self.vendor]
        refusals = [_refusal(it, self.vendor, width) for it in sorted(set_aside, key=str)]
        for refusal in refusals[:MAX_REFUSALS]:
            if refusal.message not in self.refused and len(self.refused) < MAX_REFUSALS:
                self.refused[refusal.message] = None
                log.warning("node %s: %s", self.name, refusal.message, extra={"node": self.name})
        return refusals

    def _acknowledge(self, sequence: int, refusals: list[pb.Refusal]) -> None:
        if self._ack is None:
            self._ack = pb.Ack()
        self._ack.sequence = max(self._ack.sequence, sequence)
        if refusals:
            self._ack.refusals.extend(refusals[: MAX_REFUSALS - len(self._ack.refusals)])
        self._to_send.set()

    def _hear_clock(self, time: int) -> None:
        if time:
            self._lags.append(self.heard - time / 1e6)

    async def _write(self, still_open: list[Result]) -> None:
        await self._welcome()
        await self._send(still_open)
        while True:
            self._to_send.clear()
            if ack := self._ack:
                self._ack = None
                await self._context.write(pb.CoordinatorMessage(ack=ack))
            elif self._welcome_due:
                await self._welcome()
            elif self._must_catch_up:
                self._must_catch_up = False
                missed = await asyncio.to_thread(
                    self._archive.results, self.vendor, self._cursor, _RESULTS_PER_MESSAGE
                )
                self._must_catch_up |= len(missed) == _RESULTS_PER_MESSAGE
                await self._send(missed)
            elif results := self._results:
                self._results = []
                await self._send([result for result in results if result.cursor > self._cursor])
            elif self._finishing:
                return
            else:
                await self._to_send.wait()

    async def _welcome(self) -> None:
        self._welcome_due = False
        engine = self._recorder.engine
        period = engine.federation.settings.silent_after / wire.MISSED_HEARTBEATS
        welcome = pb.Welcome(
            acknowledged=engine.state.intake.node(self.vendor, self.number).sequence,
            bits=engine.federation.layout.widths[self.vendor],
            heartbeat_ms=round(period * 1000),
        )
        await self._recorder.stored()
        await self._context.write(pb.CoordinatorMessage(welcome=welcome))

    async def _send(self, results: list[Result]) -> None:
        for start in range(0, len(results), _RESULTS_PER_MESSAGE):
            some = results[start : start + _RESULTS_PER_MESSAGE]
            self._cursor = max(self._cursor, some[-1].cursor)
            message = pb.Results(results=map(wire.encode_result, some))
            await self._context.write(pb.CoordinatorMessage(results=message))


def _check(batch: pb.Batch) -> None:
    rows = len(batch.scopes)
    if not batch.sequence:
        raise invalid("A batch has sequence 0. Number batches from 1.")
    if not rows == len(batch.bits) == len(batch.values) == len(batch.times):
        raise invalid(f"Batch {batch.sequence} has columns of different lengths. Fill all four.")
    if rows > wire.MAX_BATCH_ROWS:
        raise invalid(f"Batch {batch.sequence} has over {wire.MAX_BATCH_ROWS:,} rows. Split it.")
    if not {pb.VALUE_UNKNOWN, pb.VALUE_ZERO, pb.VALUE_ONE}.issuperset(batch.values):
        raise invalid(f"Batch {batch.sequence} has a value that is no Value. Use 0, 1 or 2.")
    if rows and min(batch.times) <= 0:
        raise invalid(f"Batch {batch.sequence} has a row without a time. Give microseconds.")


def _refusal(change: SetAside, vendor: str, width: int) -> pb.Refusal:
    if change.scope is not None:
        code = grpc.StatusCode.NOT_FOUND
        message = (
            f"The federation has no scope {change.scope!r}. Use an id from the operator's "
            f"`corrobit handout {vendor}`, or ask the operator to add it."
        )
    else:
        code = grpc.StatusCode.OUT_OF_RANGE
        message = (
            f"Bit {change.bit} is out of range: {vendor} has {width} bits (0-{width - 1}). "
            "Pick a free bit, or ask the operator to widen the vendor."
        )
    return pb.Refusal(code=code.value[0], message=message)
