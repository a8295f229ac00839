"""Moves the monitor's changes into the spool, in one transaction with all that led to them."""

import asyncio
import json
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from corrobit.bits import Change, mask_of
from vendor_node.live.lasting import LastingMonitor
from vendor_node.live.raised import Raised
from vendor_node.live.spool import Spool
from vendor_node.live.state import State
from vendor_node.observations import Product
from vendor_node.tasks import doze

# Input that changed no bit is saved this often. After a crash a file is read again from there.
_QUIET_SAVE_EVERY = 0.5
# A busy node rests this many times as long as a save took, but never so long that the next save
# is large enough to keep its sockets waiting.
_REST, _LONGEST_REST = 4, 0.02


class Keeper:
    def __init__(
        self, state: State, spool: Spool, monitor: LastingMonitor, spooled: Callable[[], None]
    ):
        self._state, self._spool, self.monitor, self._spooled = state, spool, monitor, spooled
        self.bookmarks: dict[str, dict[str, Any]] = {
            source: json.loads(value)
            for source, value in state.db.execute("SELECT * FROM bookmarks")
        }
        self.changes = 0
        self._raised = Raised(state)
        self._stirred = asyncio.Event()
        self._adopted = False
        self._unsaved: set[str] = set()
        self._waiting: list[asyncio.Event] = []

    def adopt(self, monitor: LastingMonitor, sources: Mapping[str, Product]) -> None:
        """Go on from the saved state with this monitor, whose sources all start as down."""
        self.save()
        now = time.time()
        monitor.load(self._state.db, now)
        for name, feeds in sources.items():
            monitor.up(name, feeds, now)
            monitor.down(name, now)
        monitor.take()  # Each bit has come back to unknown, where it began.
        for name, count in self.monitor.counters.totals().items():
            setattr(monitor.counters, name, count)
        self.monitor, self._adopted = monitor, True
        self._spool.revisions = monitor.settings.revisions
        scopes, bits = monitor.inventory.devices_at, mask_of(monitor.settings.bits())
        if withdrawals := self._raised.withdrawals(scopes, bits, now):
            self._save(withdrawals)

    def stir(self, source: str) -> None:
        """A source has told the monitor something."""
        self._unsaved.add(source)
        self._stirred.set()

    async def saved(self) -> None:
        self._waiting.append(done := asyncio.Event())
        self._stirred.set()
        await done.wait()

    async def run(self) -> None:
        quiet_save = time.monotonic() + _QUIET_SAVE_EVERY
        while True:
            # The wall clock may be stepped, so no sleep towards one of its deadlines is long.
            deadline = self.monitor.next_deadline
            await doze(self._stirred, min((deadline or math.inf) - time.time(), _QUIET_SAVE_EVERY))
            changes, started = self._take(), time.monotonic()
            unsaved = self._unsaved or self.monitor.has_moved
            if changes or self._waiting or (unsaved and started >= quiet_save):
                self._save(changes)
                quiet_save = started + _QUIET_SAVE_EVERY
                await asyncio.sleep(min((time.monotonic() - started) * _REST, _LONGEST_REST))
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
        self._raised.note(changes)
        if snapshot is not None:
            self._spool.add_snapshot(snapshot)
            self._raised.note(snapshot)
        self.monitor.save(self._state.db)
        bookmarks = [(source, json.dumps(self.bookmarks[source])) for source in self._unsaved]
        self._state.db.executemany("REPLACE INTO bookmarks VALUES (?, ?)", bookmarks)
        self._state.commit()
        self.changes += len(changes)
        self._unsaved.clear()
        while self._waiting:
            self._waiting.pop().set()
        self._spooled()
