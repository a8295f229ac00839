"""The `Federation` gRPC service: admitting nodes, and noticing when one falls silent."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Iterator

import grpc

from coordinator.engine import Effects, entries
from coordinator.service.callers import Context, StatusError, exhausted, invalid
from coordinator.service.calls import Call
from coordinator.service.gate import Gate
from coordinator.service.recorder import Recorder
from coordinator.service.reporter import EPOCH_OF_CALLS, Reporter
from coordinator.service.results import Reader
from coordinator.service.session import Session
from coordinator.store.archive import Archive
from corrobit import wire
from corrobit.bits import MAX_VENDOR_BITS, Result, mask_of, pack
from corrobit.v1 import federation_pb2 as pb
from corrobit.v1 import federation_pb2_grpc

log = logging.getLogger(__name__)

MAX_NODE_NUMBER = 65_535
_HELLO_SECONDS = 30
_CHECKS_PER_SILENCE = 10

NodeKey = tuple[str, int]


class Nodes(federation_pb2_grpc.FederationServicer):
    def __init__(self, recorder: Recorder, archive: Archive, gate: Gate):
        self._recorder, self._archive, self.gate = recorder, archive, gate
        self.sessions: dict[NodeKey, Session] = {}
        self.latest: dict[NodeKey, Reporter] = {}
        """How each node last reported, also once it has gone."""
        self._readers: set[Reader] = set()
        self._changes_before: Counter[str] = Counter()
        recorder.listeners.append(self._broadcast)

    async def Connect(self, request_iterator: object, context: Context) -> None:  # type: ignore[override]
        call, hello = Call.current(), await _hello(context)
        await call.act_for(hello.vendor, hello.node)
        if hello.epoch in (0, EPOCH_OF_CALLS):
            raise invalid("Hello needs a random, non-zero epoch.")
        key = hello.vendor, hello.node
        reporter = self._admit(key, hello.epoch, call, hello.time)
        log.info("node %s connected", reporter.name, extra={"node": reporter.name})
        with self._reading(call) as reader:
            session = self.sessions[key] = Session(reporter, reader, context, self._recorder)
            try:
                await session.run(hello.results_after)
            finally:
                if self.sessions.get(key) is session:
                    del self.sessions[key]
                    log.info("node %s disconnected", reporter.name, extra={"node": reporter.name})

    async def Report(self, request: pb.ReportRequest, context: Context) -> pb.ReportResponse:
        call, recorder = Call.current(), self._recorder
        await call.act_for(request.vendor, request.node)
        if (key := (request.vendor, request.node)) in self.sessions:
            message = "That node has a stream open. Report under a number of your own."
            raise StatusError(grpc.StatusCode.ALREADY_EXISTS, message)
        batch = _batch_of(request, recorder.now())
        reporter = self.latest.get(key)
        if not (reporter and self.is_connected(key) and _scopes(reporter.call) == _scopes(call)):
            reporter = self._admit(key, EPOCH_OF_CALLS, call)
        reporter.call, reporter.heard = call, recorder.now()
        refusals: list[pb.Refusal] = []
        if request.changes or request.snapshot:
            batch.sequence = reporter.sequence + 1
            refusals, unpaid = await reporter.report(batch)
            reporter.owes_snapshot &= not request.snapshot
            await call.pay(unpaid)
        await recorder.caught_up()
        return pb.ReportResponse(
            refusals=refusals,
            heartbeat_ms=reporter.heartbeat_ms,
            send_snapshot=reporter.owes_snapshot,
        )

    async def Watch(self, request: pb.WatchRequest, context: Context) -> None:  # type: ignore[override]
        await (call := Call.current()).act_for(request.vendor)
        with self._reading(call) as reader:
            # Cursors may run a little ahead of the clock, so no time would do for "now".
            still_open = reader.start(request.results_after, since=2**40)
            await self._recorder.stored()
            for results in still_open or [pb.Results()]:
                await context.write(results)
            del still_open
            while True:
                reader.news.clear()
                while reader.has_more:
                    for results in await reader.take():
                        await context.write(results)
                await reader.news.wait()

    def is_connected(self, key: NodeKey) -> bool:
        """Whether it has a stream open, or else has been calling in time."""
        if key in self.sessions:
            return True
        node = self._recorder.engine.state.intake.nodes.get(key)
        is_calling = key in self.latest and self.latest[key].epoch == EPOCH_OF_CALLS
        return is_calling and node is not None and node.silent_since is None

    def changes_by_vendor(self) -> Counter[str]:
        counts = self._changes_before.copy()
        for reporter in self.latest.values():
            counts[reporter.vendor] += reporter.changes
        return counts

    def federation_changed(self) -> None:
        self.gate.review()
        for reporter in self.latest.values():
            reporter.refused.clear()
            reporter.owes_snapshot = True
        for key, session in self.sessions.items():
            if not self.latest[key].call.ending:
                session.welcome_again()

    async def watch(self) -> None:
        """Count the checks that each node stays quiet for.

        Counting checks, not seconds, means that a stall of our own makes no node look silent.
        """
        quiet: dict[NodeKey, tuple[float, int]] = {}
        while True:
            recorder = self._recorder
            settings = recorder.engine.federation.settings
            await asyncio.sleep(settings.silent_after / _CHECKS_PER_SILENCE)
            if recorder.failure or not recorder.regions_keep_up.is_set():
                continue
            for key, node in list(recorder.engine.state.intake.nodes.items()):
                heard = self.latest[key].heard if key in self.latest else 0
                before, checks = quiet.get(key, (heard, 0))
                quiet[key] = heard, (checks := checks + 1 if heard == before else 0)
                if checks > _CHECKS_PER_SILENCE and node.silent_since is None:
                    recorder.tell(entries.FellSilent(recorder.now(), *key))
                    if key in self.sessions:
                        message = "No heartbeat came. Connect again and send a snapshot."
                        self.latest[key].call.end(StatusError(grpc.StatusCode.UNAVAILABLE, message))

    def _admit(self, key: NodeKey, epoch: int, call: Call, clock: int = 0) -> Reporter:
        vendor, number = key
        if not 1 <= number <= MAX_NODE_NUMBER:
            raise invalid(f"Give a node from 1 to {MAX_NODE_NUMBER}.")
        known, most = self._recorder.engine.state.intake.nodes, call.allowance.limits.nodes
        if key not in known and sum(owner == vendor for owner, _ in known) >= most:
            cause = f"{vendor} has {most:,} nodes. Reuse a number, have the operator forget one"
            raise exhausted(cause, "nodes")
        reporter = Reporter(vendor, number, epoch, call, self._recorder)
        reporter.hear_clock(clock)
        if older := self.latest.get(key):
            self._changes_before[vendor] += older.changes
            message = (
                f"Another node connected as {older.name}. "
                "Give each of a vendor's nodes its own `node:` number."
            )
            if key in self.sessions and older.epoch == epoch:
                # It is the same node, and the Hello that came last may be the stale one.
                older.call.end(StatusError(grpc.StatusCode.UNAVAILABLE, "It has dialled again."))
            elif key in self.sessions:
                older.call.end(StatusError(grpc.StatusCode.ALREADY_EXISTS, message))
        self.latest[key] = reporter
        reporter.join()
        return reporter

    @contextlib.contextmanager
    def _reading(self, call: Call) -> Iterator[Reader]:
        self._readers.add(reader := Reader(call, self._recorder, self._archive))
        try:
            yield reader
        finally:
            self._readers.remove(reader)

    def _broadcast(self, effects: Effects) -> None:
        if not effects.results:
            return
        by_vendor: dict[str, list[Result]] = {}
        for vendor, result in effects.results:
            by_vendor.setdefault(vendor, []).append(result)
        for reader in self._readers:
            if reader.vendor in by_vendor:
                reader.offer(by_vendor[reader.vendor])


async def _hello(context: Context) -> pb.Hello:
    try:
        message = await asyncio.wait_for(context.read(), _HELLO_SECONDS)
    except TimeoutError:
        message = None
    if not isinstance(message, pb.NodeMessage) or not message.HasField("hello"):
        raise invalid("The stream must start with Hello.")
    return message.hello


def _batch_of(request: pb.ReportRequest, now: float) -> pb.Batch:
    changes, arrival = request.changes, wire.microseconds(now)
    if len(changes) > wire.MAX_BATCH_ROWS:
        raise invalid(f"A report takes at most {wire.MAX_BATCH_ROWS:,} changes. Split it.")
    numbers = [set(change.bits) for change in changes]
    if (highest := max(set().union(*numbers), default=0)) >= MAX_VENDOR_BITS:
        raise invalid(f"No vendor has a bit {highest}. Give the bits' numbers, counted from 0.")
    return pb.Batch(
        scopes=[change.scope for change in changes],
        bits=[pack(mask_of(bits)) for bits in numbers],
        values=[change.value for change in changes],
        times=[change.time or arrival for change in changes],
        snapshot=pb.SNAPSHOT_END if request.snapshot else pb.SNAPSHOT_NONE,
        revisions=request.revisions,
    )


def _scopes(call: Call) -> tuple[str, ...]:
    return call.reach.patterns if call.reach else ()
