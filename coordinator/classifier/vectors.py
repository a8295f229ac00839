"""Vectors as people write them: on a command line, or as the rows of a CSV file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coordinator.federation import Federation, Layout
from corrobit.bits import mask_of
from corrobit.config import keyword
from corrobit.errors import InputError
from corrobit.tables import MAX_BYTES, Table, column_name
from corrobit.text import read_text, require

_UNKNOWN = ("", "?", "unknown", "na", "n/a", "#n/a", "nan", "null", "none")
_DIGITS = {"1": "1", "true": "1", "yes": "1", "0": "0", "false": "0", "no": "0"}
_DIGITS |= dict.fromkeys(_UNKNOWN, "?")
_SPREADSHEET_NUMBER = re.compile(r"([01])([.,]0*)?(e[+-]?0+)?")
# Databases and data frames rename the column optical.0 to optical_0 or the like.
_ANY_SEPARATOR = "[._ -]?"
_BIT_NAME = re.compile(r".*[^\d.].*\.\d+")


class Vector(NamedTuple):
    ones: int
    known: int
    kind: str | None = None
    label: str | None = None


def from_words(layout: Layout, ones: Iterable[str], unknown: Iterable[str] = ()) -> Vector:
    """`ones` is the names of the bits at 1, or a 0, 1 or ? for every bit.

    `unknown` is names of bits, or of vendors.
    """
    words = _words(ones)
    if words and re.fullmatch("[01?]+", digits := "".join(words)):
        if len(digits) != len(layout.bits):
            message = (
                f"the vector has {len(digits)} bits, but the federation has {len(layout.bits)}."
            )
            raise InputError(
                f"{message} Give every bit, or name those at 1, like {layout.bits[0]}."
            )
        raised, known = _masks(digits)
    else:
        raised, known = mask_of(map(layout.position, words)), (1 << len(layout.bits)) - 1
    for word in _words(unknown):
        if "." not in word:
            require("vendor", word, layout.masks)
        known &= ~(layout.masks.get(word) or 1 << layout.position(word))
    if both := layout.names(raised & ~known):
        raise InputError(f"{both[0]} is both 1 and unknown. Choose one.")
    return Vector(raised, known)


def kind_of(federation: Federation, kind: str | None, scope: str | None) -> str | None:
    """The kind that was given, or else the scope's."""
    if scope:
        require("scope", scope, federation.scopes)
    if not kind:
        return federation.scopes[scope].kind if scope else None
    kinds = {failure.kind for failure in federation.failures.values()}
    if keyword(kind) not in kinds:
        kinds.update(scope.kind for scope in federation.scopes.values())
    return require("kind", keyword(kind), sorted(filter(None, kinds)))


def read(path: Path, federation: Federation, default_kind: str | None = None) -> list[Vector]:
    """A table with a column for each bit, or with the columns `ones` and `unknown`.

    `id`, `scope` and `kind` are optional. A bit that has no column is unknown.
    """
    layout, text = federation.layout, read_text(path, MAX_BYTES)
    table = Table.parse(text, path, [_first_column(text, layout)])
    columns = _bit_columns(table, layout)
    vectors: list[Vector] = []
    kinds = {("", ""): default_kind}
    for line, row in table:
        try:
            if columns is None:
                ones, known, _, _ = from_words(layout, [row["ones"]], [row.get("unknown", "")])
            else:
                ones, known = _masks("".join([_digit(row, column) for column in columns]))
            if (place := (row.get("kind", ""), row.get("scope", ""))) not in kinds:
                kinds[place] = kind_of(federation, *place)
        except InputError as error:
            raise InputError(str(error), path, line) from None
        vectors.append(Vector(ones, known, kinds[place], row.get("id") or str(len(vectors) + 1)))
    if not vectors:
        raise InputError("has no vector. Add a row for each under the header.", path)
    return vectors


def _first_column(text: str, layout: Layout) -> str:
    """A column by which to find the header, whichever form the table has."""
    for separator in r"\.", _ANY_SEPARATOR:
        pattern = rf"(?<![\w-])(ones|{_bit_pattern(layout, separator)})\b"
        if found := re.search(pattern, text, re.IGNORECASE):
            return column_name(found[1])
    return "ones"


def _bit_pattern(layout: Layout, separator: str) -> str:
    vendors = "|".join(map(re.escape, sorted(layout.widths, key=len, reverse=True)))
    return rf"({vendors}){separator}(\d+)"


def _bit_columns(table: Table, layout: Layout) -> list[str] | None:
    """Each bit's column, or "" where it has none."""
    if "ones" in table.columns:
        return None
    columns = [""] * len(layout.bits)
    renamed = re.compile(_bit_pattern(layout, _ANY_SEPARATOR), re.IGNORECASE)
    for heading, column in zip(table.headings, table.columns, strict=True):
        name = ".".join(found.groups()) if (found := renamed.fullmatch(heading)) else heading
        if _BIT_NAME.fullmatch(name):
            try:
                columns[layout.position(name)] = column
            except InputError as error:
                raise InputError(f"in the header, {error}", table.path) from None
    return columns


def _digit(row: dict[str, str], column: str) -> str:
    cell = row.get(column, "")
    if digit := _DIGITS.get(cell.lower()):
        return digit
    if number := _SPREADSHEET_NUMBER.fullmatch(cell.lower()):
        return number[1]
    raise InputError(f'{column} is "{cell[:40]}". Use 1, 0, or ? for unknown.')


def _masks(digits: str) -> tuple[int, int]:
    backwards = digits[::-1]
    known = backwards.replace("0", "1").replace("?", "0")
    return int(backwards.replace("?", "0"), 2), int(known, 2)


def _words(texts: Iterable[str]) -> list[str]:
    return [word for text in texts for word in re.findall(r"[^\s,;]+", text.lower())]
