"""The store and the recorder, in one process."""

import asyncio
import contextlib
import sqlite3
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from coordinator.engine import entries
from coordinator.service.recorder import Recorder
from coordinator.store import Store, database, schema
from corrobit import wire
from corrobit.bits import Change, Value
from corrobit.errors import InputError
from tests.engine.timeline import federation
from tests.support import wait_for


@contextlib.asynccontextmanager
async def recording(folder, **settings):
    with contextlib.closing(Store(folder)) as store:
        recorder = Recorder(store, federation(**settings), folder / "models")
        running = asyncio.create_task(recorder.run(SimpleNamespace(receivers=[])))
        yield store, recorder
        recorder.close()
        await running


def report(recorder, sequence, scope, value):
    batch = wire.encode_batch(sequence, [Change(scope, 1, value, recorder.now())])
    recorder.tell(entries.Reported(recorder.now(), "power", 1, 1, batch))


def test_the_migrations_build_the_schema(tmp_path):
    Store(tmp_path).close()
    with database.connect(tmp_path / database.FILE_NAME).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    Store(tmp_path).close()
    with sqlite3.connect(tmp_path / database.FILE_NAME) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Corrobit"):
        Store(tmp_path)


async def test_retention_drops_the_past_and_keeps_what_is_open(tmp_path):
    async with recording(tmp_path) as (store, recorder):
        report(recorder, 1, "east", Value.ONE)
        report(recorder, 2, "west", Value.ONE)
        report(recorder, 3, "west", Value.ZERO)
    async with recording(tmp_path) as (store, recorder):
        assert len(store.archive.ended(None, None, 10)) == 1
        assert not store.expire(before=recorder.now() + 1)
        assert store.archive.ended(None, None, 10) == []
        assert [type(entry) for _, entry in store.entries(after=0)] == [entries.Adopted]
    async with recording(tmp_path) as (store, recorder):
        assert [it.scope for it in recorder.engine.state.board if it.is_open] == ["east"]


async def test_nothing_is_acknowledged_while_the_store_fails(tmp_path):
    async with recording(tmp_path) as (store, recorder):
        await recorder.stored()
        with contextlib.closing(sqlite3.connect(tmp_path / database.FILE_NAME)) as other:
            other.execute("ALTER TABLE events RENAME TO away")
            report(recorder, 1, "east", Value.ONE)
            stored = asyncio.create_task(recorder.stored())
            await asyncio.to_thread(wait_for, lambda: recorder.failure)
            assert not stored.done()
            other.execute("ALTER TABLE away RENAME TO events")
        await stored
        assert recorder.failure is None
        assert [type(entry) for _, entry in store.entries(after=1)] == [entries.Reported]
