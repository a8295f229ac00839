"""Adding a case to a history in the form in which it was saved. No byte already there changes."""

import csv
import fcntl
import io
import os
import re
from collections.abc import Collection
from pathlib import Path

from corrobit.errors import InputError
from corrobit.files import for_owner
from corrobit.tables import MAX_BYTES, Table
from corrobit.text import decode
from vendor_node.advice.cases import Case
from vendor_node.advice.history import COLUMNS, cases_in, guarded, plain, table_of

_NEW_HEADER = ",".join([*COLUMNS, "failure", "date"]) + "\n"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252")


def record(path: Path, case: Case, date: str, insist: Collection[str] = ()) -> Case:
    """The case as the history now gives it. One with no id gets the next number.

    `insist` names the optional columns that the history must have for this case.
    """
    with open(path, "a+b", buffering=0, opener=for_owner) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        before = file.read(MAX_BYTES + 1)
        text = decode(before, path, MAX_BYTES)
        header = "" if text.strip() else _NEW_HEADER
        table = table_of(text + header, path)
        for column in set(insist) - set(table.columns):
            fix = f"Add it to the header, or leave out --{column}."
            raise InputError(f'has no column "{column}". {fix}', path)
        case = case._replace(id=_free_id(case.id, table))
        newline = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
        start = newline if text and not text.endswith(("\r", "\n")) else ""
        rows = start + header + _rows(case, date, table, newline)
        addition = _encoded(rows, before, text, path)
        recorded = _read_back(before + addition, case, path)
        try:
            while addition:
                addition = addition[file.write(addition) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(len(before))
            raise
    return recorded


def _free_id(wanted: str, table: Table) -> str:
    taken = dict.fromkeys(map(plain, dict.fromkeys(row["case"] for _, row in table)))
    if wanted in taken and wanted:
        raise InputError(f'has a case "{wanted}" already. Give another id.', table.path)
    if wanted:
        return wanted
    numbered = (re.fullmatch(r"(.*?)(\d{1,18})", name) for name in reversed(taken))
    prefix, digits = next((it.groups() for it in numbered if it), ("", "0"))
    number = int(digits) + 1
    while (name := f"{prefix}{number:0{len(digits)}}") in taken:
        number += 1
    return name


def _rows(case: Case, date: str, table: Table, newline: str) -> str:
    shared = {"case": case.id, "description": case.description, "failure": case.failure}
    text = io.StringIO()
    # Quoted throughout, since a spreadsheet may split on another separator than the file's.
    writer = csv.writer(
        text, delimiter=table.separator, lineterminator=newline, quoting=csv.QUOTE_ALL
    )
    for step in case.plan:
        cells = shared | step._asdict() | {"date": date}
        writer.writerow(
            [guarded(" ".join(cells.get(column, "").split())) for column in table.columns]
        )
    return text.getvalue()


def _encoded(rows: str, before: bytes, text: str, path: Path) -> bytes:
    for encoding in _ENCODINGS:
        if before.endswith(text.encode(encoding, "replace")):
            try:
                return rows.encode(encoding)
            except UnicodeEncodeError as error:
                cause = f"is saved as {encoding}, which has no {rows[error.start]!r}."
                raise InputError(f"{cause} Save it as UTF-8.", path) from None
    raise InputError("has an encoding that cannot be added to. Save it as UTF-8.", path)


def _read_back(data: bytes, case: Case, path: Path) -> Case:
    """Refuse to write what would not be read, as after a quote that was never closed."""
    for found in cases_in(table_of(decode(data, path, MAX_BYTES), path)):
        if found.id == case.id and len(found.plan) == len(case.plan):
            return found
    raise InputError("would not show the new case. Look for an unclosed quote near its end.", path)
