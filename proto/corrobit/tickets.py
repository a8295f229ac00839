"""The operator's record of what really failed: a CSV of `scope,start,end,failure`."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, tzinfo
from math import inf
from pathlib import Path

from corrobit.dates import Times
from corrobit.errors import InputError
from corrobit.tables import Table

_COLUMNS = ("scope", "start", "end", "failure")
_SYNONYMS = {
    synonym: column
    for column, synonyms in {
        "start": "start_time started opened from begin start_date",
        "end": "end_time ended closed resolved to until end_date",
        "failure": "failure_id fault cause",
    }.items()
    for synonym in synonyms.split()
}
_NOT_YET = {"", "-", "na", "n/a", "null", "none", "open", "ongoing"}
_TOTALS = {"total", "totals", "sum"}


@dataclass(frozen=True, slots=True)
class Ticket:
    scope: str
    start: float
    end: float
    """No earlier than `start`. Infinity while the ticket is open."""
    failure: str
    """A name or an id, as it was written."""
    line: int = 0


def read_tickets(path: Path, zone: tzinfo = UTC) -> list[Ticket]:
    """The tickets in a file, oldest first. Times that name no zone are read in `zone`."""
    rows = [
        (line, _joined(row))
        for line, row in Table.read(path, _COLUMNS, _SYNONYMS)
        if not _is_total(row)
    ]
    times = Times(zone)
    times.learn(row[column] for _, row in rows for column in ("start", "end"))
    tickets = []
    for line, row in rows:
        try:
            tickets.append(_ticket(row, times, line))
        except InputError as error:
            raise InputError(str(error), path, line) from None
    return sorted(tickets, key=lambda ticket: ticket.start)


def _ticket(row: Mapping[str, str], times: Times, line: int) -> Ticket:
    for column in ("scope", "start", "failure"):
        if not row[column]:
            raise InputError(f"has no {column}. Fill it in, or remove the row.")
    start = times.read(row["start"])
    end = inf if row["end"].lower() in _NOT_YET else times.read(row["end"])
    if end < start:
        raise InputError(f"ends ({row['end']}) before it starts ({row['start']}). Correct one.")
    return Ticket(row["scope"], start, end, row["failure"], line)


def _joined(row: dict[str, str]) -> dict[str, str]:
    """A row whose `start_date` and `end_date`, if they are apart from the times, are with them."""
    return row | {
        column: f"{date} {row[column]}"
        for column in ("start", "end")
        if (date := row.get(f"{column}_date")) and ":" in row[column][:3]
    }


def _is_total(row: Mapping[str, str]) -> bool:
    return ":" not in row["start"] and any(it.lower().rstrip(":") in _TOTALS for it in row.values())
