"""One node's stream: batches in, acknowledgements and results out."""

import asyncio
import functools
import time
from collections.abc import Iterable
from typing import Any

import grpc

from coordinator.service.allowance import cost_of
from coordinator.service.callers import Context, invalid
from coordinator.service.recorder import Recorder
from coordinator.service.reporter import MAX_REFUSALS, Reporter
from coordinator.service.results import Reader
from corrobit.v1 import federation_pb2 as pb


class Session:
    def __init__(self, reporter: Reporter, reader: Reader, context: Context, recorder: Recorder):
        self._reporter, self._reader = reporter, reader
        self._context, self._recorder = context, recorder
        self._to_send = reader.news
        self._welcome_due = False
        self._ack: pb.Ack | None = None
        self._unacknowledged = 0
        self._ahead: asyncio.Task[Any] | None = None
        self._finishing = False

    async def run(self, results_after: int) -> None:
        """Serve the stream until the node closes it."""
        reporter = self._reporter
        node = self._recorder.engine.state.intake.node(reporter.vendor, reporter.number)
        still_open = self._reader.start(results_after, node.joined)
        tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write(still_open))]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in filter(None, [*tasks, self._ahead]):
                task.cancel()

    def welcome_again(self) -> None:
        self._welcome_due = True
        self._to_send.set()

    async def _read(self) -> None:
        recorder, call = self._recorder, self._reporter.call
        while (message := await self._next_message()) is not grpc.aio.EOF and not call.ending:
            cost = await self._hear(message)
            del message  # A thousand streams may be waiting their turn.
            await call.pay(cost)
            if recorder.is_behind:
                await recorder.caught_up()
        # The node has finished sending, but is still owed its last acknowledgement.
        await recorder.stored()
        self._finishing = not call.ending
        self._to_send.set()

    async def _next_message(self) -> Any:
        """gRPC hands a message over through a thread, so a backlog's next is asked for early."""
        message, self._ahead = await (self._ahead or self._context.read()), None
        is_backlog = self._unacknowledged and message is not grpc.aio.EOF
        if is_backlog and self._reporter.call.allowance.is_unhindered(time.monotonic()):
            self._ahead = asyncio.create_task(self._context.read())
            await asyncio.sleep(0)
        return message

    async def _hear(self, message: pb.NodeMessage) -> int:
        """Returns its cost."""
        reporter = self._reporter
        reporter.call.check_size(size := message.ByteSize())
        reporter.heard = self._recorder.now()
        match message.WhichOneof("kind"):
            case "batch":
                batch = message.batch
                refusals, unpaid = await reporter.report(batch)
                acknowledge = functools.partial(self._acknowledge, batch.sequence, refusals)
                # A node that sends ahead of its acknowledgements is not held up by them.
                self._recorder.when_stored(acknowledge, patient=self._unacknowledged > 0)
                self._unacknowledged += 1
                return cost_of(len(batch.times), size) - (len(batch.times) - unpaid)
            case "heartbeat":
                reporter.hear_clock(message.heartbeat.time)
            case "hello":
                raise invalid("Hello came twice. Send it once, first.")
        return cost_of(0, size)

    def _acknowledge(self, sequence: int, refusals: list[pb.Refusal]) -> None:
        self._unacknowledged -= 1
        if self._ack is None:
            self._ack = pb.Ack()
        self._ack.sequence = max(self._ack.sequence, sequence)
        if refusals:
            self._ack.refusals.extend(refusals[: MAX_REFUSALS - len(self._ack.refusals)])
        self._to_send.set()

    async def _write(self, still_open: list[pb.Results]) -> None:
        await self._welcome()
        await self._send(still_open)
        still_open.clear()
        while True:
            self._to_send.clear()
            if ack := self._ack:
                self._ack = None
                await self._context.write(pb.CoordinatorMessage(ack=ack))
            elif self._welcome_due:
                await self._welcome()
            elif self._reader.has_more:
                await self._send(await self._reader.take())
            elif self._finishing:
                return
            else:
                await self._to_send.wait()

    async def _welcome(self) -> None:
        self._welcome_due, reporter = False, self._reporter
        welcome = pb.Welcome(
            acknowledged=reporter.sequence,
            bits=self._recorder.engine.federation.layout.widths[reporter.vendor],
            heartbeat_ms=reporter.heartbeat_ms,
        )
        await self._recorder.stored()
        await self._context.write(pb.CoordinatorMessage(welcome=welcome))

    async def _send(self, messages: Iterable[pb.Results]) -> None:
        for results in messages:
            await self._context.write(pb.CoordinatorMessage(results=results))
