"""Moves the monitor's changes into the spool, in one transaction with all that led to them."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

from corrobit.bits import Change
from vendor_node.live.spool import Spool
from vendor_node.live.state import State
from vendor_node.live.tasks import doze
from vendor_node.monitor import Monitor
from vendor_node.sources.base import Product

# Input that changed no bit is saved this often. After a crash a file is read again from there.
_QUIET_SAVE_EVERY = 5.0
# Resting this many times as long as a save took keeps saving to a fifth of a busy node's time.
_REST = 4


class Keeper:
    def __init__(self, state: State, spool: Spool, monitor: Monitor, spooled: Callable[[], None]):
        self._state, self._spool, self.monitor, self._spooled = state, spool, monitor, spooled
        self.bookmarks: dict[str, dict[str, Any]] = state.get("bookmarks", {})
        self.changes = 0
        self._stirred = asyncio.Event()
        self._adopted = self._unsaved = False
        self._waiting: list[asyncio.Event] = []

    def adopt(self, monitor: Monitor, sources: Mapping[str, Product]) -> None:
        """Go on from the saved state with this monitor, whose sources all start as down."""
        self.save()
        now = time.time()
        if (saved := self._state.get("monitor")) is not None:
            monitor.restore(saved, now)
        for name, feeds in sources.items():
            monitor.up(name, feeds, now)
            monitor.down(name, now)
        monitor.take()  # Each bit has come back to unknown, where it began.
        for name, count in self.monitor.counters.totals().items():
            setattr(monitor.counters, name, count)
        self.monitor, self._adopted = monitor, True

    def stir(self) -> None:
        """The monitor has been told something."""
        self._unsaved = True
        self._stirred.set()

    async def saved(self) -> None:
        self._waiting.append(done := asyncio.Event())
        self.stir()
        await done.wait()

    async def run(self) -> None:
        quiet_save = time.monotonic() + _QUIET_SAVE_EVERY
        while True:
            # The wall clock may be stepped, so no sleep towards one of its deadlines is long.
            deadline = self.monitor.next_deadline
            await doze(self._stirred, 1 if deadline is None else min(deadline - time.time(), 1))
            changes, started = self._take(), time.monotonic()
            if changes or self._waiting or (self._unsaved and started >= quiet_save):
                self._save(changes)
                quiet_save = started + _QUIET_SAVE_EVERY
                await asyncio.sleep((time.monotonic() - started) * _REST)
            else:
                await asyncio.sleep(0)

    def save(self, snapshot: bool = False) -> None:
        """Save now. A monitor that has not taken up the saved state must not overwrite it."""
        if self._adopted:
            changes = self._take()
            self._save(changes, self.monitor.snapshot(time.time()) if snapshot else None)

    def _take(self) -> list[Change]:
        self.monitor.advance(time.time())
        return self.monitor.take()

    def _save(self, changes: list[Change], snapshot: list[Change] | None = None) -> None:
        self._spool.add(changes)
        if snapshot is not None:
            self._spool.add_snapshot(snapshot)
        self._state.put("monitor", self.monitor.dump())
        self._state.put("bookmarks", self.bookmarks)
        self._state.commit()
        self.changes += len(changes)
        self._unsaved = False
        while self._waiting:
            self._waiting.pop().set()
        self._spooled()
