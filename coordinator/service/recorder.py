"""The engine made durable. Nothing that follows from an entry is acted on before it is on disk.

Entries are applied at once and committed in groups: whatever arrives during one commit goes into
the next. A restart loads the checkpoint and applies the entries after it.
"""

import asyncio
import logging
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from coordinator.classifier.namer import Namer
from coordinator.engine import Effects, Notice, entries
from coordinator.engine.hub import Hub
from coordinator.engine.intake import SetAside
from coordinator.federation import Federation
from coordinator.service import regrouping
from coordinator.service.clock import Clock
from coordinator.service.cue import Cue
from coordinator.store import Store, Transaction, rows
from corrobit.errors import UnavailableError

log = logging.getLogger(__name__)

# A restart applies about this many changes, at most. An entry costs as much as a few changes.
_CHECKPOINT_AFTER_CHANGES = 400_000
_CHANGES_PER_ENTRY = 10
_CHECKPOINT_AFTER_SECONDS = 60
_MAX_UNSTORED_CHANGES = 50_000
_RETRY_SECONDS = 1
_TURNS_TO_PAGE = 4
_EXPIRE_EVERY_SECONDS = 3600


class Outbox(Protocol):
    @property
    def receivers(self) -> list[str]: ...

    def post(self, receiver: str, notice: Notice) -> None: ...


class Recorder:
    def __init__(self, store: Store, federation: Federation, models: Path, resume: bool = False):
        """Recover what the store holds, then go on under `federation`.

        With `resume` the stored version goes on instead, as this replica's file may be the older.
        """
        self._store = store
        self._next, self._committing = Transaction(), Transaction()
        self._waiters: list[Callable[[], None]] = []
        self._cue = Cue()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._unstored = self._unsaved = 0
        self._saved_at = 0.0
        self._closing = False
        self.failure: str | None = None
        """Why the last commit failed, until one succeeds."""
        self.listeners: list[Callable[[Effects], None]] = []
        """Each hears of every commit's effects."""
        self.changes = 0
        """All that was told since the start, with other entries priced in changes."""
        self.regions_keep_up = asyncio.Event()
        self.regions_keep_up.set()

        store.claim()
        text, stored = federation.to_json(), store.federation()
        then = federation
        if stored is not None and stored != text:
            then = Federation.from_json(stored).deployed_as(federation)
            if resume:
                log.warning(
                    "the running federation goes on, though this replica's file differs. "
                    "`corrobit reload` would adopt the file."
                )
                text = stored
        self.engine = Hub(then, Namer.for_federation(then, models), store.secret, store.records())
        self.position = store.checkpointed
        for position, entry in store.entries(after=store.checkpointed):
            self.position = position
            self.engine.apply(entry)
            self.engine.take()  # These effects were stored with their entry.
            self._unsaved += _cost(entry)
        self.now = Clock(not_before=self.engine.state.now)
        if stored != text:
            self.adopt(federation, Namer.for_federation(federation, models))
        elif bool(self.engine.heard) != self._shares_out(then):
            self.adopt(then, self.engine.state.namer, text="moved to another kind of store")

    def tell(self, entry: entries.Entry) -> set[SetAside]:
        set_aside = self.engine.apply(entry)
        self._journal(entry, self.engine.readers)
        return set_aside

    def relay(self, entry: entries.Relayed) -> None:
        """Take in a region's news, once however often they are read."""
        if entry.position > self.engine.heard.get(entry.region, math.inf):
            self.tell(entry)
        self._next.relayed.append({"of_region": entry.region, "of_position": entry.position})

    def adopt(self, federation: Federation, namer: Namer, by: str = "", text: str = "") -> None:
        if self.engine.heard:
            if self._committing.replaces_checkpoint or self._next.replaces_checkpoint:
                raise UnavailableError("The last change is not yet stored. Try again.")
            self.tell(entries.Entry(self.now()))
            unstored = self._committing.journal + self._next.journal
            regrouping.gather(self.engine, self._store, unstored, self.relay)
        entry = entries.Adopted(self.now(), federation.to_json(), by, text)
        self.engine.adopt(federation, namer, entry.time)
        self._journal(entry)
        # With a whole checkpoint in the same commit, a restart never has to cross versions.
        self._next.replaces_checkpoint = True
        self._next.marks.append({"name": "federation", "value": str(self.position)})
        if self._shares_out(federation):
            regrouping.scatter(self.engine, self.position, self._next)

    def finish(self, receiver: str, notice: Notice, error: str | None) -> None:
        """Mark a notice as delivered, or as given up."""
        which = {"of_receiver": receiver, "of_subject": notice.subject, "of_key": notice.key}
        self._next.finished.append(which | {"at": self.now(), "because": error})
        self._cue.give()

    def when_stored(self, callback: Callable[[], None], patient: bool = False) -> None:
        """Call back once all that was told so far is on disk."""
        self._waiters.append(callback)
        self._cue.give(patient)

    async def stored(self) -> None:
        done = asyncio.Event()
        self.when_stored(done.set)
        await done.wait()

    @property
    def is_behind(self) -> bool:
        """Whether nodes should wait for the disk or a region before they are read again."""
        return self._unstored > _MAX_UNSTORED_CHANGES or not self.regions_keep_up.is_set()

    async def caught_up(self) -> None:
        await self.stored()
        await self.regions_keep_up.wait()

    async def run(self, outbox: Outbox) -> None:
        """Commit until `close`."""
        self._set_timer()
        while True:
            await self._cue.take()
            last = self._closing
            effects, waiters, self._waiters = self.engine.take(), self._waiters, []
            letters = [(to, notice) for notice in effects.notices for to in outbox.receivers]
            self._committing = self._seal(effects, letters)
            await self._commit(self._committing)
            self._committing = Transaction()
            for receiver, notice in letters:
                outbox.post(receiver, notice)
            # A page takes the loop a few turns to send, and goes ahead of the nodes' answers.
            for _ in range(_TURNS_TO_PAGE if letters else 0):
                await asyncio.sleep(0)
            for listener in self.listeners:
                listener(effects)
            for waiter in waiters:
                waiter()
            if last:
                return

    def close(self) -> None:
        """Make `run` write a last checkpoint and return."""
        self._closing = True
        self._cue.give()

    async def halt(self) -> None:
        """Stop the timers, and wait out a commit that is under way."""
        if self._timer:
            self._timer.cancel()
        await asyncio.to_thread(self._thread.shutdown)

    async def keep_retention(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            retention = self.engine.federation.settings.retention
            try:
                before = self.now() - retention
                more = await loop.run_in_executor(self._thread, self._store.expire, before)
            except UnavailableError:
                more = False  # The next commit reports it.
            await asyncio.sleep(0.05 if more else min(_EXPIRE_EVERY_SECONDS, retention))

    def _shares_out(self, federation: Federation) -> bool:
        return self._store.is_shared and bool(federation.regions.members)

    def _journal(self, entry: entries.Entry, readers: int | None = None) -> None:
        self.position += 1
        self._next.journal.append(rows.of_entry(self.position, entry, readers))
        self._unstored += (cost := _cost(entry))
        self._unsaved += cost
        self.changes += cost
        self._cue.give(patient=isinstance(entry, entries.Reported) and not self.engine.has_notices)
        self._set_timer()

    def _set_timer(self) -> None:
        if (due := self.engine.next_deadline) < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer_due = due
            self._timer = asyncio.get_running_loop().call_later(due - self.now(), self._tick)

    def _tick(self) -> None:
        self._timer_due = math.inf
        if self.engine.next_deadline <= (now := self.now()):
            self.tell(entries.Entry(now))
        self._set_timer()

    def _seal(self, effects: Effects, letters: list[tuple[str, Notice]]) -> Transaction:
        """Turn live values into rows now, while no entry can change them."""
        transaction, self._next, self._unstored = self._next, Transaction(), 0
        transaction.incidents = [rows.of_incident(*it) for it in effects.incidents.values()]
        transaction.events = [rows.of_event(event) for event in effects.events]
        transaction.results = [rows.of_result(*result) for result in effects.results]
        transaction.outbox = [rows.of_notice(*letter) for letter in letters]
        now = self.engine.state.now
        overdue = self._unsaved and now > self._saved_at + _CHECKPOINT_AFTER_SECONDS
        whole = transaction.replaces_checkpoint
        if whole or overdue or self._closing or self._unsaved > _CHECKPOINT_AFTER_CHANGES:
            if self.engine.heard:
                self.position += 1
                transaction.journal.append(rows.of_entry(self.position, entries.Checkpointed(now)))
            transaction.checkpoint = [
                {"scope": scope, "record": rows.dumps(record)}
                for scope, record in self.engine.checkpoint(whole)
            ]
            transaction.marks.append({"name": "checkpointed", "value": str(self.position)})
            self._unsaved, self._saved_at = 0, now
        return transaction

    async def _commit(self, transaction: Transaction) -> None:
        """Try until it works. The engine is ahead of the disk meanwhile, but nobody is told."""
        loop = asyncio.get_running_loop()
        while True:
            try:
                await loop.run_in_executor(self._thread, self._store.write, transaction)
                break
            except UnavailableError as error:
                if self._closing:
                    raise
                if self.failure is None:
                    log.error("nothing is acknowledged until the store works again: %s", error)
                self.failure = str(error)
                await asyncio.sleep(_RETRY_SECONDS)
        if self.failure is not None:
            log.info("the store works again")
            self.failure = None


def _cost(entry: entries.Entry) -> int:
    changes = len(entry.batch.times) if isinstance(entry, entries.Reported) else 0
    return changes + _CHANGES_PER_ENTRY
