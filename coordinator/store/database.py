"""Opening, migrating and backing up the SQLite file."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from corrobit.errors import InputError, UnavailableError

FILE_NAME = "corrobit.db"


def connect(path: Path) -> sa.Engine:
    database = sa.create_engine(sa.URL.create("sqlite", database=str(path)), paramstyle="named")

    @sa.event.listens_for(database, "connect")
    def make_durable(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        # Under WAL, anything less may lose acknowledged updates when the power fails.
        connection.execute("PRAGMA synchronous = FULL")

    return database


def connect_to_read(path: Path) -> sa.Engine:
    query = {"mode": "ro", "uri": "true"}
    return sa.create_engine(sa.URL.create("sqlite", database=path.resolve().as_uri(), query=query))


def migrate(database: sa.Engine) -> None:
    """Bring the tables up to date, wholly or not at all."""
    config = Config()
    config.set_main_option("script_location", "coordinator.store:migrations")
    with failures(database), database.begin() as connection:
        # sqlite3 opens no transaction of its own for CREATE and ALTER.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError:
            message = "was written by a newer Corrobit. Upgrade, or restore an older backup."
            raise InputError(message, database.url.database) from None


def backup(path: Path, target: Path) -> None:
    """Write a consistent copy, also while a coordinator is writing."""
    if not path.exists():
        raise InputError("does not exist, so there is nothing to back up. Run `serve` first.", path)
    if target.exists():
        raise InputError("exists already. Pick a new name.", target)
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    database = connect(path)
    try:
        with failures(database), database.connect() as connection:
            connection.execute(sa.text("VACUUM INTO :target"), {"target": str(partial)})
        partial.rename(target)
    finally:
        partial.unlink(missing_ok=True)
        database.dispose()


@contextlib.contextmanager
def failures(database: sa.Engine) -> Iterator[None]:
    """Turn the driver's errors into one that names the database and not the data."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        raise UnavailableError(
            f"{database.url.database}: {error.orig}. "
            "Check the disk's space and permissions; if the file is damaged, restore a backup."
        ) from None
