"""Statements compiled once, whose rows go straight to the driver."""

import itertools
import operator
from collections.abc import Callable, Sequence

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from coordinator.store.rows import Row

# Well below SQLite's limit of 32,766 values in a statement.
_ROWS_PER_INSERT = 500

Write = Callable[[sa.Connection, Sequence[Row]], object]


def compiled(statement: sa.Insert | sa.Update | sa.Delete, dialect: sa.Dialect) -> Write:
    if dialect.name == "sqlite" and isinstance(statement, sa.Insert):
        return _all_at_once(statement)
    sql = str(statement.compile(dialect=dialect))
    return lambda connection, rows: connection.exec_driver_sql(sql, rows)


def _all_at_once(statement: sa.Insert) -> Write:
    """sqlite3 gives up the GIL for each row of an `executemany`, and then waits for the engine."""
    single = statement.compile(dialect=sqlite.dialect(paramstyle="qmark"))
    names = single.positiontup or []
    values_of, marks = operator.itemgetter(*names), f"({', '.join('?' * len(names))})"
    head, tail = str(single).split(marks)

    def write(connection: sa.Connection, rows: Sequence[Row]) -> None:
        cursor = connection.connection.cursor()
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            some = rows[start : start + _ROWS_PER_INSERT]
            values = tuple(itertools.chain.from_iterable(map(values_of, some)))
            cursor.execute(head + ",".join([marks] * len(some)) + tail, values)

    return write
