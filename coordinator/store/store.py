"""Writing to the database, and reading back what a restart needs."""

import secrets
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa
from pydantic_core import from_json

from coordinator.engine import Notice, entries
from coordinator.engine.checkpoint import Record
from coordinator.store import database, keyframes, rows, schema
from coordinator.store.archive import Archive
from coordinator.store.enrolments import Enrolments
from coordinator.store.passes import Passes
from coordinator.store.regions import RegionStore
from coordinator.store.writer import Transaction, Writer


class Store:
    """One thread at a time may write. Any thread may read, here or through `archive`."""

    def __init__(self, place: database.Place):
        if isinstance(place, Path):
            database.file_at(place).touch(mode=0o600)
        self._database = database.connect(place)
        database.migrate(self._database)
        self._writer = Writer(place)
        self.write = self._writer.write
        self.archive = Archive(self._database)
        self.enrolments = Enrolments(self._database)
        self.passes = Passes(self._database)
        self.regions = RegionStore(place)
        self.is_shared = isinstance(place, str)
        """Whether replicas can use it together."""

    def claim(self) -> None:
        """Become the one writer. Opening a store to look at it disturbs nobody; this does."""
        self._writer.claim()
        if self._mark("secret") is None:
            self.write(Transaction(marks=[{"name": "secret", "value": secrets.token_hex(32)}]))

    def close(self) -> None:
        self._writer.close()
        self.regions.close()
        self._database.dispose()

    @property
    def secret(self) -> bytes:
        """The key that incident ids are drawn with."""
        return bytes.fromhex(self._mark("secret") or "")

    @property
    def checkpointed(self) -> int:
        """The position of the last entry that the checkpoint includes."""
        return int(self._mark("checkpointed") or 0)

    @property
    def version(self) -> int:
        """The position of the latest version of the federation; 0 before the first."""
        return int(self._mark("federation") or 0)

    def federation(self) -> str | None:
        """The version of the federation that the checkpoint was made under."""
        position = self.version
        for _, entry in self.entries(position - 1, position):
            assert isinstance(entry, entries.Adopted)
            return entry.federation
        return None

    def records(self) -> Iterator[Record]:
        query = sa.select(schema.checkpoint).order_by(schema.checkpoint.c.scope)
        for scope, record in self.archive.stream(query):
            yield scope, from_json(record)

    def entries(self, after: int, until: int | None = None) -> Iterator[tuple[int, entries.Entry]]:
        position = schema.journal.c.position
        query = sa.select(schema.journal).where(position > after).order_by(position)
        if until is not None:
            query = query.where(position <= until)
        for number, *row in self.archive.stream(query):
            yield number, rows.entry_in(*row)

    def undelivered(self) -> list[tuple[str, Notice]]:
        outbox = schema.outbox.c
        query = sa.select(outbox.receiver, outbox.notice).where(outbox.finished.is_(None))
        found = self.archive.stream(query.order_by(outbox.number))
        return [(receiver, rows.notice_in(notice)) for receiver, notice in found]

    def expire(self, before: float, most: int = 2000) -> bool:
        """Delete some of what ended before a time, and say whether more is left.

        Open incidents, undelivered pages, versions of the federation and entries that the
        checkpoint still needs are kept however old they are.
        """
        journal, incidents, outbox = schema.journal.c, schema.incidents.c, schema.outbox.c
        results = schema.results.c
        regions = self.regions.progress().values()
        needless = min([self.checkpointed, *(it.checkpointed for it in regions)])
        # Times rise with positions, so looking at the oldest few spares a scan of the journal.
        oldest = (
            sa.select(journal.position, journal.time)
            .where(journal.kind != "federation", journal.position <= needless)
            .order_by(journal.position)
            .limit(most)
            .subquery()
        )
        old_entries = sa.select(oldest.c.position).where(oldest.c.time < before)
        old_incidents = sa.select(incidents.id).where(incidents.ended < before)
        old_incidents = old_incidents.order_by(incidents.ended, incidents.id).limit(most)
        old_pages = sa.select(outbox.number).where(outbox.finished < before).limit(most)
        old_results = sa.select(results.vendor, results.cursor).where(results.cursor < before * 1e6)
        deletions = [
            schema.journal.delete().where(journal.position.in_(old_entries)),
            schema.events.delete().where(schema.events.c.incident.in_(old_incidents)),
            schema.incidents.delete().where(incidents.id.in_(old_incidents)),
            schema.outbox.delete().where(outbox.number.in_(old_pages)),
            schema.results.delete().where(
                sa.tuple_(results.vendor, results.cursor).in_(old_results.limit(most))
            ),
        ]
        with database.failures(self._database), self._database.begin() as connection:
            cut = connection.scalar(old_entries.with_only_columns(sa.func.max(oldest.c.position)))
            keyframes.keep(connection, self.checkpointed, cut)
            return max(connection.execute(deletion).rowcount for deletion in deletions) >= most

    def _mark(self, name: str) -> str | None:
        # Those connections are in constant use, so a takeover does not find them long dead.
        return self.regions.mark(name)
