"""The `Federation` gRPC service: admitting nodes, and noticing when one falls silent."""

import asyncio
import logging
from collections import Counter

import grpc
from google.protobuf.message import DecodeError

from coordinator.engine import Effects, entries
from coordinator.service.callers import Caller, Context, StatusError, invalid
from coordinator.service.recorder import Recorder
from coordinator.service.session import Session
from coordinator.store.archive import Archive
from corrobit.bits import Result
from corrobit.v1 import federation_pb2 as pb
from corrobit.v1 import federation_pb2_grpc

log = logging.getLogger(__name__)

MAX_NODE_NUMBER = 65_535
_HELLO_SECONDS = 30
_CHECKS_PER_SILENCE = 10

NodeKey = tuple[str, int]


class Nodes(federation_pb2_grpc.FederationServicer):
    def __init__(self, recorder: Recorder, archive: Archive, plaintext: bool):
        self._recorder, self._archive, self._plaintext = recorder, archive, plaintext
        self.sessions: dict[NodeKey, Session] = {}
        self.latest: dict[NodeKey, Session] = {}
        """Each node's last session, also once it has ended."""
        self._changes_before: Counter[str] = Counter()
        recorder.listeners.append(self._broadcast)

    async def Connect(self, request_iterator: object, context: Context) -> None:  # type: ignore[override]
        name = "a caller"
        try:
            caller = Caller.of(context, self._plaintext)
            session = self._admit(await _hello(context), caller, context)
            name, key = f"node {session.name}", (session.vendor, session.number)
            log.info("%s connected", name, extra={"node": session.name})
            try:
                await session.run()
            finally:
                if self.sessions.get(key) is session:
                    del self.sessions[key]
                    log.info("%s disconnected", name, extra={"node": session.name})
        except (StatusError, DecodeError) as cause:
            error = cause if isinstance(cause, StatusError) else invalid("That is no NodeMessage.")
            if error.code is not grpc.StatusCode.UNAVAILABLE:
                log.warning("%s was turned away: %s", name, error)
            await context.abort(error.code, str(error))

    def changes_by_vendor(self) -> Counter[str]:
        counts = self._changes_before.copy()
        for session in self.latest.values():
            counts[session.vendor] += session.changes
        return counts

    def federation_changed(self) -> None:
        for session in self.sessions.values():
            if session.vendor in self._recorder.engine.federation.layout.widths:
                session.welcome_again()
            else:
                session.end(_not_a_member(session.vendor))

    def close(self) -> None:
        for session in self.sessions.values():
            session.end(StatusError(grpc.StatusCode.UNAVAILABLE, "The coordinator is stopping."))

    async def watch(self) -> None:
        """Count the checks that each node stays quiet for.

        Counting checks, not seconds, means that a stall of our own makes no node look silent.
        """
        quiet: dict[NodeKey, tuple[float, int]] = {}
        while True:
            recorder = self._recorder
            settings = recorder.engine.federation.settings
            await asyncio.sleep(settings.silent_after / _CHECKS_PER_SILENCE)
            for session in self.sessions.values():
                try:
                    session.caller.check_expiry()
                except StatusError as error:
                    session.end(error)
            if recorder.failure:
                continue
            for key, node in list(recorder.engine.state.intake.nodes.items()):
                heard = self.latest[key].heard if key in self.latest else 0
                before, checks = quiet.get(key, (heard, 0))
                quiet[key] = heard, (checks := checks + 1 if heard == before else 0)
                if checks > _CHECKS_PER_SILENCE and node.silent_since is None:
                    recorder.tell(entries.FellSilent(recorder.now(), *key))
                    if key in self.sessions:
                        message = "No heartbeat came. Connect again and send a snapshot."
                        self.sessions[key].end(StatusError(grpc.StatusCode.UNAVAILABLE, message))

    def _admit(self, hello: pb.Hello, caller: Caller, context: Context) -> Session:
        caller.require("vendor", hello.vendor)
        if hello.vendor not in self._recorder.engine.federation.layout.widths:
            raise _not_a_member(hello.vendor)
        if not 1 <= hello.node <= MAX_NODE_NUMBER or not hello.epoch:
            raise invalid(f"Hello needs a node from 1 to {MAX_NODE_NUMBER} and a non-zero epoch.")
        key = hello.vendor, hello.node
        if older := self.latest.get(key):
            self._changes_before[older.vendor] += older.changes
            message = (
                f"Another node connected as {older.name}. "
                "Give each of a vendor's nodes its own `node:` number."
            )
            older.end(StatusError(grpc.StatusCode.ALREADY_EXISTS, message))
        session = Session(hello, caller, context, self._recorder, self._archive)
        self.sessions[key] = self.latest[key] = session
        return session

    def _broadcast(self, effects: Effects) -> None:
        if not effects.results:
            return
        by_vendor: dict[str, list[Result]] = {}
        for vendor, result in effects.results:
            by_vendor.setdefault(vendor, []).append(result)
        for session in self.sessions.values():
            if session.vendor in by_vendor:
                session.offer(by_vendor[session.vendor])


async def _hello(context: Context) -> pb.Hello:
    try:
        message = await asyncio.wait_for(context.read(), _HELLO_SECONDS)
    except TimeoutError:
        message = None
    if not isinstance(message, pb.NodeMessage) or not message.HasField("hello"):
        raise invalid("The stream must start with Hello.")
    return message.hello


def _not_a_member(vendor: str) -> StatusError:
    return StatusError(
        grpc.StatusCode.PERMISSION_DENIED,
        f"The federation has no vendor {vendor[:64]!r}. Check `vendor:`, or ask the operator.",
    )
