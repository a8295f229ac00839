"""A node for programs: set bits and receive results, with no node file."""

import asyncio
import queue
import threading
import time as clock
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from types import TracebackType
from typing import Self

from corrobit.address import Address
from corrobit.bits import Change, Result, Value, mask_of, numbers_in
from corrobit.errors import InputError, RefusedError, UnavailableError
from vendor_node.live.link import Link, Route
from vendor_node.live.settings import SpoolSettings
from vendor_node.live.spool import Spool
from vendor_node.live.state import State
from vendor_node.tasks import doze, race


class Node:
    """One vendor's stream, kept open by a thread of its own. Any thread may call it.

        with Node("optical", "localhost:7443", tls="certs") as node:
            node.set("s1", ones=[0], zeros=[1])
            result = node.receive(timeout=5)

    It dials again by itself and loses nothing meanwhile. It keeps nothing on disk: each `Node`
    starts a new epoch, so the bits that it has not set are unknown.
    """

    def __init__(
        self,
        vendor: str,
        coordinator: str,
        *,
        tls: str | Path | None = None,
        node: int = 1,
        plaintext: bool = False,
        timeout: float = 10,
    ):
        """Connect, waiting up to `timeout` seconds. `tls` is the folder of certificates."""
        if plaintext == (tls is not None):
            raise InputError("Pass either tls=FOLDER or, for a trial on loopback, plaintext=True.")
        if not 1 <= node <= 65535:
            raise InputError(f"node is {node}. Give a number from 1 to 65535.")
        route = Route(vendor, node, (Address.parse(coordinator),), Path(tls) if tls else None)
        self._timeout = timeout
        self._stream = _Stream(route)
        self._thread = threading.Thread(target=self._stream.run, name="corrobit", daemon=True)
        self._thread.start()
        try:
            self._stream.wait(lambda: self._stream.bits is not None, timeout)
        except BaseException:
            self.close()
            raise

    @property
    def bits(self) -> int:
        """How many bits the federation gives this vendor."""
        return self._stream.bits or 0

    def set(
        self,
        scope: str,
        ones: Iterable[int] = (),
        zeros: Iterable[int] = (),
        unknown: Iterable[int] = (),
        time: float | None = None,
    ) -> None:
        """Change bits at a scope, all at once. `time` is when it happened, in Unix seconds."""
        when = clock.time() if time is None else time
        if not (isinstance(scope, str) and 0 < len(scope) <= 1024 and scope.isprintable()):
            raise InputError(f"{scope!r:.60} is not a scope. Give an id that the operator issued.")
        if not 1e-6 <= when < 2**35:
            raise InputError(f"{when} is not a time. Give seconds since 1970.")
        changes, seen = [], 0
        for value, numbers in ((Value.ONE, ones), (Value.ZERO, zeros), (Value.UNKNOWN, unknown)):
            if mask := mask_of(map(self._own, numbers)):
                if mask & seen:
                    raise InputError(f"bit {numbers_in(mask & seen)[0]} has two values. Give one.")
                seen |= mask
                changes.append(Change(scope, mask, value, when))
        self._stream.submit(changes)

    def flush(self, timeout: float | None = None) -> None:
        """Wait until all that was set is on the coordinator's disk. Raises if it refused any."""
        self._stream.flush(self._timeout if timeout is None else timeout)

    def receive(self, timeout: float | None = None) -> Result | None:
        """The next result, or None if none came in time."""
        try:
            result = self._stream.results.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(result, Exception):
            self._stream.results.put(result)
            raise result
        return result

    def close(self) -> None:
        """Hang up without waiting for acknowledgements. Leaving a `with` block flushes first."""
        self._stream.stop()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        with closing(self):
            if error is None and self._thread.is_alive():
                self.flush()

    def _own(self, number: int) -> int:
        if not 0 <= number < self.bits:
            raise InputError(
                f"there is no bit {number}: this vendor has {self.bits} (0-{self.bits - 1}). "
                "Pick one of those, or ask the operator to widen the vendor."
            )
        return number


class _Stream:
    """The link's client, and the meeting place of its thread and the callers'."""

    def __init__(self, route: Route):
        self.cursor = 0
        self.bits: int | None = None
        self.results: queue.SimpleQueue[Result | Exception] = queue.SimpleQueue()
        self._state = State.in_memory()
        self._spool = Spool(self._state, SpoolSettings().limit)
        self._link = Link(route, self._spool, self)
        self._loop = asyncio.new_event_loop()
        self._work = asyncio.Event()
        self._stopping = asyncio.Event()
        self._said: dict[str, dict[int, Change]] = {}
        # For each batch in the spool, how many changes had been submitted up to its end.
        self._marks: deque[tuple[int, int]] = deque()
        # These are shared between threads, under the condition's lock.
        self._changed = threading.Condition()
        self._pending: list[Change] = []
        self._submitted = self._delivered = 0
        self._refusals: list[str] = []
        self._error: Exception | None = None

    def run(self) -> None:
        error: Exception = UnavailableError("this node is closed. Make a new one.")
        with closing(self._state.db), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.run(race(self._link.run(), self._pump(), self._stopping.wait()))
            except Exception as failure:
                error = failure
            with self._changed:
                self._error = error
                self._changed.notify_all()
        self.results.put(error)

    def stop(self) -> None:
        with self._changed:
            if not self._error:
                self._loop.call_soon_threadsafe(self._stopping.set)

    def submit(self, changes: Sequence[Change]) -> None:
        with self._changed:
            if self._error:
                raise self._error
            if not self._pending:
                self._loop.call_soon_threadsafe(self._work.set)
            self._pending += changes
            self._submitted += len(changes)

    def flush(self, timeout: float) -> None:
        with self._changed:
            wanted = self._submitted
            self.wait(lambda: self._delivered >= wanted, timeout)
            refusals, self._refusals = self._refusals, []
        if refusals:
            raise RefusedError(f"the coordinator refused some bits: {refusals[0]}")

    def wait(self, done: Callable[[], bool], timeout: float) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._error or done(), timeout):
                cause = self._link.problem or self._link.route.addresses[0]
                raise UnavailableError(
                    f"no answer from the coordinator in {timeout:g} s ({cause}). "
                    "Check that it runs, and its address."
                )
            if self._error:
                raise self._error

    def welcomed(self, bits: int) -> None:
        self._spool_pending()
        self._spool.add_snapshot([row for said in self._said.values() for row in said.values()])
        with self._changed:
            self.bits = bits
            self._changed.notify_all()

    def acknowledged(self, refusals: Sequence[str]) -> None:
        if self._spool.needs_snapshot and not self._spool.holds_snapshot:
            self.welcomed(self.bits or 0)
        with self._changed:
            while self._marks and self._marks[0][0] <= self._link.acknowledged:
                _, self._delivered = self._marks.popleft()
            self._refusals = self._refusals or list(refusals)
            self._changed.notify_all()

    def received(self, results: Sequence[Result]) -> None:
        for result in results:
            self.cursor = result.cursor
            self.results.put(result)

    async def _pump(self) -> None:
        while True:
            await doze(self._work, None)
            self._spool_pending()

    def _spool_pending(self) -> None:
        with self._changed:
            changes, self._pending = self._pending, []
            submitted = self._submitted
        if not changes:
            return
        for change in changes:
            said = self._said.setdefault(change.scope, {})
            for number in numbers_in(change.bits):
                said[number] = change._replace(bits=1 << number)
        self._spool.add(changes)
        self._marks.append((self._spool.sequence, submitted))
        self._link.wake()
