"""Writing to the database, and reading back what a restart needs."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.dialects.sqlite import insert

from coordinator.engine import Event, Notice, entries
from coordinator.engine.checkpoint import Record
from coordinator.store import database, keyframes, rows, schema
from coordinator.store.archive import Archive
from coordinator.store.rows import Row


@dataclass(slots=True)
class Transaction:
    """Entries and all that follows from them. They reach the disk together or not at all."""

    journal: list[Row] = field(default_factory=list)
    incidents: list[Row] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)
    results: list[Row] = field(default_factory=list)
    outbox: list[Row] = field(default_factory=list)
    finished: list[Row] = field(default_factory=list)
    """Outbox rows that were delivered or given up."""
    checkpoint: list[Row] = field(default_factory=list)
    replaces_checkpoint: bool = False
    marks: list[Row] = field(default_factory=list)


def _upsert(table: sa.Table) -> sa.Insert:
    statement = insert(table)
    values = {c.name: statement.excluded[c.name] for c in table.columns if not c.primary_key}
    return statement.on_conflict_do_update(table.primary_key.columns, set_=values)


def _insert(table: sa.Table, *columns: str) -> sa.Insert:
    return table.insert().values({name: sa.bindparam(name) for name in columns}).inline()


_WRITES: dict[str, sa.Insert | sa.Update] = {
    "journal": schema.journal.insert(),
    "incidents": _upsert(schema.incidents),
    "events": _insert(schema.events, *Event._fields),
    "results": schema.results.insert(),
    "outbox": _insert(schema.outbox, "receiver", "subject", "key", "notice"),
    "finished": schema.outbox.update()
    .values(finished=sa.bindparam("at"), error=sa.bindparam("because"))
    .where(
        schema.outbox.c.subject == sa.bindparam("of_subject"),
        schema.outbox.c.receiver == sa.bindparam("of_receiver"),
        schema.outbox.c.key == sa.bindparam("of_key"),
    ),
    "checkpoint": _upsert(schema.checkpoint),
    "marks": _upsert(schema.marks),
}


class Store:
    """One thread at a time may write. Any thread may read, here or through `archive`."""

    def __init__(self, folder: Path):
        path = folder / database.FILE_NAME
        path.touch(mode=0o600)
        self._database = database.connect(path)
        database.migrate(self._database)
        self._writer = self._database.connect()
        # Handing rows straight to the driver spares SQLAlchemy's work on each of them.
        dialect = self._database.dialect
        self._writes = {name: str(it.compile(dialect=dialect)) for name, it in _WRITES.items()}
        self.archive = Archive(self._database)
        if self._mark("secret") is None:
            self.write(Transaction(marks=[{"name": "secret", "value": secrets.token_hex(32)}]))

    def close(self) -> None:
        self._writer.close()
        self._database.dispose()

    def write(self, transaction: Transaction) -> None:
        with database.failures(self._database), self._writer.begin():
            if transaction.replaces_checkpoint:
                self._writer.execute(schema.checkpoint.delete())
            for name, statement in self._writes.items():
                if values := getattr(transaction, name):
                    self._writer.exec_driver_sql(statement, values)

    @property
    def secret(self) -> bytes:
        """The key that incident ids are drawn with."""
        return bytes.fromhex(self._mark("secret") or "")

    @property
    def checkpointed(self) -> int:
        """The position of the last entry that the checkpoint includes."""
        return int(self._mark("checkpointed") or 0)

    def federation(self) -> str | None:
        """The version of the federation that the checkpoint was made under."""
        position = int(self._mark("federation") or 0)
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
        # Times rise with positions, so looking at the oldest few spares a scan of the journal.
        oldest = (
            sa.select(journal.position, journal.time)
            .where(journal.kind != "federation", journal.position <= self.checkpointed)
            .order_by(journal.position)
            .limit(most)
            .subquery()
        )
        old_entries = sa.select(oldest.c.position).where(oldest.c.time < before)
        old_incidents = sa.select(incidents.id).where(incidents.ended < before).limit(most)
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
        with database.failures(self._database), self._writer.begin():
            cut = self._writer.scalar(old_entries.with_only_columns(sa.func.max(oldest.c.position)))
            keyframes.keep(self._writer, self.checkpointed, cut)
            return max(self._writer.execute(deletion).rowcount for deletion in deletions) >= most

    def _mark(self, name: str) -> str | None:
        query = sa.select(schema.marks.c.value).where(schema.marks.c.name == name)
        return next((value for (value,) in list(self.archive.stream(query))), None)
