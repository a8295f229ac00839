"""The script: welcome a node, change the federation, go away, come back, and replace it."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable

import grpc
from google.protobuf.message import DecodeError

from coordinator.federation import Federation
from coordinator.service.callers import Caller, Context, StatusError
from corrobit import wire
from corrobit.address import Address, require_loopback
from corrobit.bits import NO_KNOWN_FAILURE, Result
from corrobit.errors import UnavailableError
from corrobit.tls import Credentials
from corrobit.v1 import federation_pb2 as pb
from simulations.conform.rules import Finding, Findings, Rule
from simulations.conform.witness import Witness

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 0.5
_ANSWER_SECONDS = 3
_AWAY_SECONDS = 1.5
_MOST_DIALS_WHILE_AWAY = 25
_REDIAL_SECONDS = 30
# Field 1000 holding a number, which is valid in any message and known in none.
_FUTURE_FIELD = b"\xc0\x3e\x01"
_AWAY = StatusError(grpc.StatusCode.UNAVAILABLE, "The coordinator is away. This is a test.")
_REPLACED = StatusError(grpc.StatusCode.ALREADY_EXISTS, "Another node took over. This is a test.")
_OVER = StatusError(grpc.StatusCode.UNAVAILABLE, "The test is over.")


class _Stream:
    """One dial of the node's."""

    def __init__(self, context: Context, certified: str | None):
        self.certified, self._context = certified, context
        self.inbox: asyncio.Queue[pb.NodeMessage | None] = asyncio.Queue()
        self.ending: asyncio.Future[StatusError] = asyncio.get_running_loop().create_future()
        self.is_closed = False

    async def pump(self, findings: Findings) -> None:
        try:
            while (message := await self._context.read()) is not grpc.aio.EOF:
                self.inbox.put_nowait(message)
        except DecodeError:
            findings.judge(Rule.BATCHES, "It sent bytes that are no NodeMessage.")
        finally:
            self.is_closed = True
            self.inbox.put_nowait(None)

    async def next(self, seconds: float) -> pb.NodeMessage | None:
        with contextlib.suppress(TimeoutError):
            if not (self.is_closed and self.inbox.empty()):
                return await asyncio.wait_for(self.inbox.get(), seconds)
        return None

    async def send(self, message: pb.CoordinatorMessage) -> None:
        with contextlib.suppress(grpc.aio.BaseError, asyncio.InvalidStateError):
            await self._context.write(message)

    def end(self, error: StatusError) -> None:
        if not self.ending.done():
            self.ending.set_result(error)


class _Trial:
    def __init__(self, federation: Federation, authority: bytes | None):
        self._federation, self._authority = federation, authority
        self.findings = Findings()
        self._judge, self._witness = self.findings.judge, Witness(federation, self.findings)
        self._dials: asyncio.Queue[_Stream] = asyncio.Queue()
        self._over = asyncio.get_running_loop().create_future()

    async def connect(self, _: object, context: Context) -> None:
        try:
            identity = Caller.of(context, self._authority).identity
        except StatusError as error:
            await context.abort(error.code, str(error))
        self._dials.put_nowait(stream := _Stream(context, identity.name if identity else None))
        self._over.add_done_callback(lambda _: stream.end(_OVER))
        pump = asyncio.create_task(stream.pump(self.findings))
        try:
            ending = await stream.ending
        finally:
            pump.cancel()
        await context.abort(ending.code, str(ending))

    def close(self) -> None:
        """End every stream, now and from now on. gRPC would cancel them, and log that."""
        self._over.set_result(None)

    async def run(self, patience: float) -> None:
        if (stream := await self._dial(patience)) is None:
            raise UnavailableError(
                "no node opened a stream. Check its address and its certificates, "
                "or allow more time with --wait."
            )
        if (first := await self._greet(stream)) is None:
            return
        acknowledged, cursor = await self._first_stream(stream, patience)
        owed = {n: it for n, it in self._witness.changes.items() if n > acknowledged}
        stream.end(_AWAY)
        if (stream := await self._stay_away()) is None or not (hello := await self._greet(stream)):
            return
        self._judge(
            Rule.EPOCH,
            hello.epoch != first.epoch and "It drew a new epoch, which turns its bits unknown.",
        )
        self._judge(
            Rule.CURSOR,
            hello.results_after != cursor
            and f"Hello has results_after {hello.results_after}, not the last cursor, {cursor}.",
        )
        await self._welcome(stream, acknowledged if hello.epoch == first.epoch else 0)
        for number, batch in owed.items():
            self._judge(
                Rule.RESENDS,
                self._witness.changes.get(number) != batch
                and f"Batch {number} had no Ack, and did not come again before the snapshot.",
            )
        stream.end(_REPLACED)
        self._judge(
            Rule.YIELDS,
            await self._dial(_ANSWER_SECONDS) is not None
            and "It dialled again after ALREADY_EXISTS. Two such nodes would cut each other off.",
        )

    async def _greet(self, stream: _Stream) -> pb.Hello | None:
        message = await stream.next(_ANSWER_SECONDS) or pb.NodeMessage()
        if not self._witness.hello(message, stream.certified):
            stream.end(StatusError(grpc.StatusCode.INVALID_ARGUMENT, "That Hello will not do."))
            return None
        early = await stream.next(_HEARTBEAT_SECONDS)
        self._judge(Rule.WAITS, early is not None and "It sent more before Welcome came.")
        if early is not None:
            self._witness.hear(early)
        return message.hello

    async def _first_stream(self, stream: _Stream, patience: float) -> tuple[int, int]:
        """Returns the sequence that was acknowledged, and the cursor of the last result."""
        witness = self._witness
        await self._welcome(stream, 0)
        # Nothing later is acknowledged, so that the node has something to send again.
        acknowledged = witness.sequence
        await stream.send(pb.CoordinatorMessage(ack=pb.Ack(sequence=acknowledged)))

        await stream.send(pb.CoordinatorMessage.FromString(_FUTURE_FIELD))
        cursor, scope = wire.microseconds(time.time()), next(iter(self._federation.scopes))
        results = [
            wire.encode_result(
                Result(cursor - rank, "0" * 16, scope, NO_KNOWN_FAILURE, rank, not rank)
            )
            for rank in (1, 0)
        ]
        results[0].MergeFromString(_FUTURE_FIELD)
        await stream.send(pb.CoordinatorMessage(results=pb.Results(results=results)))
        silence, wanted = wire.MISSED_HEARTBEATS * _HEARTBEAT_SECONDS, witness.heartbeats + 2
        beats = await self._until(stream, lambda: witness.heartbeats >= wanted, 2 * silence)
        self._judge(Rule.TOLERATES, stream.is_closed and "It ended the stream on meeting one.")
        if stream.is_closed:
            return acknowledged, cursor
        self._judge(Rule.HEARTBEATS, not beats and "They did not come each `heartbeat_ms`.")

        log.info("make the node raise a bit now; waiting up to %g s", patience)
        await self._until(stream, lambda: max(witness.changes, default=0) > acknowledged, patience)
        await self._welcome(stream, acknowledged)
        return acknowledged, cursor

    async def _welcome(self, stream: _Stream, acknowledged: int) -> None:
        witness, period = self._witness, round(_HEARTBEAT_SECONDS * 1000)
        welcome = pb.Welcome(acknowledged=acknowledged, bits=witness.width, heartbeat_ms=period)
        before = witness.snapshots
        await stream.send(pb.CoordinatorMessage(welcome=welcome))
        came = await self._until(stream, lambda: witness.snapshots > before, _ANSWER_SECONDS)
        self._judge(Rule.SNAPSHOT, not came and f"No SNAPSHOT_END came in {_ANSWER_SECONDS} s.")

    async def _stay_away(self) -> _Stream | None:
        """Turn the node away for a while, and return its next dial."""
        back, dials = time.monotonic() + _AWAY_SECONDS, 0
        while (stream := await self._dial(_REDIAL_SECONDS)) and time.monotonic() < back:
            stream.end(_AWAY)
            dials += 1
        self._judge(Rule.REDIALS, stream is None and f"It did not dial in {_REDIAL_SECONDS} s.")
        self._judge(
            Rule.REDIALS,
            dials > _MOST_DIALS_WHILE_AWAY
            and f"It dialled {dials} times in {_AWAY_SECONDS} s. Pause longer each time.",
        )
        return stream

    async def _dial(self, seconds: float) -> _Stream | None:
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(self._dials.get(), seconds)
        return None

    async def _until(self, stream: _Stream, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and (message := await stream.next(deadline - time.monotonic())):
            self._witness.hear(message)
        return condition()


async def conform(
    federation: Federation, address: Address, plaintext: bool, patience: float
) -> list[Finding]:
    credentials = None if plaintext else Credentials.load(federation.settings.tls, "coordinator")
    trial = _Trial(federation, credentials.authority if credentials else None)
    connect = grpc.stream_stream_rpc_method_handler(
        trial.connect, pb.NodeMessage.FromString, pb.CoordinatorMessage.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("corrobit.v1.Federation", {"Connect": connect})
    server = grpc.aio.server(handlers=[service], options=[("grpc.so_reuseport", 0)])
    try:
        if credentials is None:
            require_loopback(address)
            port = server.add_insecure_port(str(address))
        else:
            port = server.add_secure_port(str(address), credentials.for_server())
    except RuntimeError:
        message = f"cannot listen on {address}. Stop the coordinator there, or pass --listen."
        raise UnavailableError(message) from None
    await server.start()
    log.info("waiting for a node at %s", address._replace(port=port))
    try:
        await trial.run(patience)
    finally:
        trial.close()
        await server.stop(_ANSWER_SECONDS)
    return trial.findings.listed()
