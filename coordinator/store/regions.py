"""What regions and their hub read of each other. They meet nowhere but here."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from coordinator.engine.checkpoint import Record
from coordinator.engine.entries import Entry, News
from coordinator.store import database, lease, rows, schema
from coordinator.store.archive import Archive

_PATIENCE = 3
_JOURNAL, _NEWS, _SURVEYS = schema.journal.c, schema.region_news.c, schema.region_surveys.c
_HEAD = sa.select(sa.func.max(_JOURNAL.position))
_PROGRESS = sa.select(schema.regions)
_ALL_NEWS = sa.select(schema.region_news).order_by(_NEWS.position)
_FOR_A_REGION = (
    sa.select(schema.journal)
    .where(_JOURNAL.position > sa.bindparam("after"), _JOURNAL.position <= sa.bindparam("until"))
    .where(
        _JOURNAL.readers.is_(None)
        | (_JOURNAL.readers.bitwise_and(sa.bindparam("bit", type_=sa.BigInteger)) != 0)
        | (_JOURNAL.position == sa.bindparam("until"))
    )
    .order_by(_JOURNAL.position)
)


class Progress(NamedTuple):
    region: str
    position: int
    """Its news from the journal up to here are stored."""
    checkpointed: int
    due: float | None = None
    """When its next timer fires. It waits for an entry of that time."""


class RegionStore:
    """Any thread may call these."""

    def __init__(self, place: database.Place):
        self._database = database.connect(place, _PATIENCE)

    def close(self) -> None:
        self._database.dispose()

    def head(self) -> int:
        """The position of the latest entry."""
        return int(self._read(_HEAD)[0][0] or 0)

    def mark(self, name: str) -> str | None:
        query = sa.select(schema.marks.c.value).where(schema.marks.c.name == name)
        return next((value for (value,) in self._read(query)), None)

    def progress(self) -> dict[str, Progress]:
        """Of each region that the running version is shared out in."""
        return {row.region: Progress(*row) for row in self._read(_PROGRESS)}

    def entries(self, bit: int, after: int, until: int) -> list[tuple[int, Entry]]:
        """Those for one region, and at least the time of the last."""
        found = self._read(_FOR_A_REGION, bit=bit, after=after, until=until)
        return [(row.position, rows.entry_for(bit, row._mapping)) for row in found]

    def records(self, region: str) -> Iterator[Record]:
        table = schema.region_checkpoint.c
        query = sa.select(table.scope, table.record).where(table.region == region)
        for scope, record in Archive(self._database).stream(query.order_by(table.scope)):
            yield scope, from_json(record)

    def news(self) -> list[tuple[str, int, News]]:
        """What the hub has not yet put away, oldest first."""
        found = self._read(_ALL_NEWS)
        return [(region, position, from_json(news)) for region, position, news in found]

    def digests(self) -> dict[tuple[str, str], str]:
        """Of each region's survey, by region and part."""
        query = sa.select(_SURVEYS.region, _SURVEYS.part, _SURVEYS.digest)
        return {(region, part): digest for region, part, digest in self._read(query)}

    def survey(self, region: str, part: str) -> Any:
        query = sa.select(_SURVEYS.survey).where(_SURVEYS.region == region, _SURVEYS.part == part)
        return next((from_json(survey) for (survey,) in self._read(query)), None)

    def leases(self) -> dict[str, lease.Held]:
        return lease.standing(self._database)

    def _read(self, query: sa.Executable, **values: object) -> list[Any]:
        with database.failures(self._database), self._database.connect() as connection:
            alone = connection.execution_options(isolation_level="AUTOCOMMIT")
            return list(alone.execute(query, values))
