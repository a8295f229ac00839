"""What is known of each scope, and the file that says so."""

import re
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from coordinator.federation import Scopes
from corrobit.config import keyword
from corrobit.errors import InputError
from corrobit.tables import MAX_BYTES, Table
from corrobit.text import read_text, suggest


class Seen(IntEnum):
    FAILED = 0
    HEALTHY = 1
    SILENT = 2
    """It used to report, and has stopped."""
    UNHEARD = 3
    """It might have reported a failure, and has not."""
    UNWATCHED = 4
    """It could not have reported, so its silence says nothing."""
    EXCUSED = 5
    """It is in trouble for another reason: no evidence of an event, and not to be inferred."""


class Snapshot(NamedTuple):
    failed: dict[str, float]
    """Each with the time when it did."""
    others: dict[str, Seen]
    """A scope in neither is unwatched."""


_WORDS = {it.name.lower(): it for it in Seen} | {
    "down": Seen.FAILED,
    "up": Seen.HEALTHY,
    "ok": Seen.HEALTHY,
}
_SYNONYMS = {"status": "state", "id": "scope", "scopes": "scope"}


def read_evidence(path: Path, scopes: Scopes) -> dict[str, Seen]:
    """A failed scope on each line, or a table of `scope` and `state`."""
    text = read_text(path, MAX_BYTES)
    try:
        table = Table.parse(text, path, ["scope"], _SYNONYMS)
    except InputError:
        lines = enumerate(map(str.strip, text.splitlines()), 1)
        rows = [(line, {"scope": id.strip('"')}) for line, id in lines if id and id[0] != "#"]
    else:
        if "state" not in table.columns and any(it not in ("scope", "") for it in table.columns):
            fix = 'Name the one that says which scopes failed "state", or keep only "scope".'
            raise InputError(f'has several columns, and none is "state". {fix}', path)
        rows = list(table)

    seen: dict[str, Seen] = {}
    for line, row in rows:
        id, word = row["scope"], keyword(row.get("state", "failed"))
        if id not in scopes:
            raise InputError(f'"{id[:128]}" is no scope. {_advice(id[:128], scopes)}', path, line)
        if word not in _WORDS:
            raise InputError(f'"{word[:40]}" is no state. {suggest(word[:40], _WORDS)}', path, line)
        if seen.setdefault(id, _WORDS[word]) is not _WORDS[word]:
            message = f"{id} is {seen[id].name.lower()} on an earlier line. Keep one of the two."
            raise InputError(message, path, line)
    if not seen:
        raise InputError("lists no scope. Add a line for each that has failed.", path)
    return seen


def _advice(line: str, scopes: Scopes) -> str:
    if re.split(r"[,;|\s]", line)[0] in scopes:
        return "Put one scope on each line, or start the file with the header: scope,state"
    return suggest(line, scopes)
