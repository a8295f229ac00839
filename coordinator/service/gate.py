"""Every call to every service passes here: who it is from, and whether it may go on."""

import asyncio
import contextlib
import inspect
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from coordinator.engine import Engine
from coordinator.service.allowance import Allowance, RightOfWay, cost_of
from coordinator.service.callers import Caller, Context, StatusError, denied, invalid
from coordinator.service.calls import Call
from coordinator.service.reach import Reach
from coordinator.service.registry import Registry
from corrobit import invitation
from corrobit.errors import UnavailableError

log = logging.getLogger(__name__)

_REVIEW_SECONDS = 0.5
_WARN_EVERY_SECONDS = 10
_OPEN_TO_INVITATIONS = ("/corrobit.v1.Enrolment/Join", "/grpc.reflection.")
_KINDS = {
    (False, False): "unary_unary",
    (False, True): "unary_stream",
    (True, False): "stream_unary",
    (True, True): "stream_stream",
}


class Gate(grpc.aio.ServerInterceptor):
    def __init__(self, engine: Engine, registry: Registry):
        self._engine, self._registry = engine, registry
        self._allowances: dict[str, Allowance] = {}
        self._right_of_way: RightOfWay = {}
        self._calls: set[Call] = set()
        self._warned: dict[tuple[str, grpc.StatusCode], float] = {}

    def allowance(self, vendor: str) -> Allowance:
        if (entry := self._engine.federation.settings.vendors.get(vendor)) is None:
            raise denied(
                f"The federation has no vendor {vendor[:64]!r}. "
                "Check `vendor:`, or ask the operator."
            )
        if (allowance := self._allowances.get(vendor)) is None:
            allowance = self._allowances[vendor] = Allowance(entry.limits, self._right_of_way)
        allowance.limits = entry.limits
        return allowance

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        if (handler := await continuation(details)) is None:
            return None
        kind = _KINDS[handler.request_streaming, handler.response_streaming]

        async def admitted(call: Call, request: Any, context: Context) -> Any:
            await self._admit(call, details.method, context)
            if not handler.request_streaming:
                if call.vendor:
                    call.check_size(len(request))
                    await call.pay(cost_of(0, len(request)))
                request = handler.request_deserializer(request)
            answer = getattr(handler, kind)(request, context)
            if not inspect.isasyncgen(answer):
                return await answer
            message: Any
            async for message in answer:
                await context.write(message)
                if call.vendor:
                    await call.pay(cost_of(0, message.ByteSize()))
            return None

        async def guarded(request: Any, context: Context) -> Any:
            if handler.response_streaming:
                # Headers left to a first write that is then cut off would block the status.
                await context.send_initial_metadata(())
            self._calls.add(call := Call(self.allowance))
            try:
                return await call.run(admitted(call, request, context))
            except (StatusError, DecodeError, UnavailableError) as cause:
                error = _status_of(cause)
                self._note(call, error)
                await context.abort(error.code, str(error))
            finally:
                self._calls.remove(call)
                if call.vendor:
                    call.allowance.streams -= 1

        # Left to gRPC, a single request that cannot be decoded would be logged as our own crash.
        decode = handler.request_deserializer if handler.request_streaming else None
        return handler._replace(request_deserializer=decode, **{kind: guarded})

    def review(self) -> None:
        """End each open call that would not be let in now, or not on the same terms."""
        for call in self._calls:
            try:
                enrolment = self._registry.check(call.caller)
                if call.vendor:
                    self.allowance(call.vendor)
                if enrolment and enrolment.scopes != (call.reach.patterns if call.reach else ()):
                    raise _unavailable("This node's scopes have changed. Connect again.")
            except StatusError as error:
                call.end(error)

    async def watch(self) -> None:
        while True:
            # Another coordinator may have revoked someone. The recorder reports a failing store.
            with contextlib.suppress(UnavailableError):
                await self._registry.refresh()
            self.review()
            await asyncio.sleep(_REVIEW_SECONDS)

    def close(self) -> None:
        for call in self._calls:
            call.end(_unavailable("The coordinator is stopping."))

    async def _admit(self, call: Call, method: str, context: Context) -> None:
        caller = Caller.of(context, self._registry.authority)
        enrolment = await self._registry.admit(caller)
        call.caller = caller
        if enrolment:
            call.node = enrolment.node
            call.reach = Reach(enrolment.scopes) if enrolment.scopes else None
            await call.take_turn(enrolment.vendor)
        is_invited = caller.identity and caller.identity.role == invitation.ROLE
        if is_invited and not method.startswith(_OPEN_TO_INVITATIONS):
            raise denied("An invitation can only join. Run `corrobit-node join` with it.")

    def _note(self, call: Call, error: StatusError) -> None:
        """Count a refusal. A flood of them must not flood the log."""
        if error.code is grpc.StatusCode.UNAVAILABLE:
            return
        if call.vendor:
            call.allowance.refusals += 1
        who, now = call.vendor or "a caller", time.monotonic()
        if now >= self._warned.get((who, error.code), 0):
            self._warned[who, error.code] = now + _WARN_EVERY_SECONDS
            log.warning("%s was turned away: %s", who, error)


def _status_of(cause: Exception) -> StatusError:
    if isinstance(cause, StatusError):
        return cause
    if isinstance(cause, DecodeError):
        return invalid("Those bytes are not this call's message. Check the .proto file.")
    # The store's own words name the operator's files.
    return _unavailable("The coordinator's store is failing. Try again.")


def _unavailable(message: str) -> StatusError:
    return StatusError(grpc.StatusCode.UNAVAILABLE, message)
