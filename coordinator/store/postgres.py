"""Connections to PostgreSQL that commit durably and never hang."""

import functools
import logging
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen

T = TypeVar("T")

# It would log a lost connection once more, in its own words.
logging.getLogger("psycopg").setLevel(logging.ERROR)


class _Connection(psycopg.Connection[Any]):
    """The server's own timeouts are no help when its answer is what got lost."""

    patience: float

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer in {self.patience:g} s") from None


def connect(url: str, patience: float, longest_pause: float) -> sa.Engine:
    """`longest_pause` is how long we may fall idle in a transaction, with others waiting on it."""
    return sa.create_engine(
        sa.make_url(url).set(drivername="postgresql+psycopg"),
        creator=functools.partial(_open, url, patience, longest_pause),
        pool_pre_ping=True,
    )


def _open(url: str, patience: float, longest_pause: float) -> _Connection:
    connection = _Connection.connect(
        url, connect_timeout=round(patience), application_name="corrobit", client_encoding="utf8"
    )
    connection.patience = patience
    # A server tuned for speed may answer a commit before it is on disk.
    connection.execute(
        "SELECT set_config('idle_in_transaction_session_timeout', %s, false), "
        "set_config('synchronous_commit', "
        "replace(current_setting('synchronous_commit'), 'off', 'on'), false)",
        [str(round(longest_pause * 1000))],
    )
    connection.commit()
    return connection
