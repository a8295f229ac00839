"""CSV as people save it: any usual separator, a title above the header, empty rows, any case."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corrobit.errors import InputError
from corrobit.text import read_text

MAX_BYTES = 256 * 2**20
_HEADER_WITHIN_LINES = 50
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """A table whose header has been found. Column names are in lower case, with `_` for spaces."""

    path: Path
    columns: list[str]
    separator: str
    _header_line: int
    _text: str

    @classmethod
    def read(cls, path: Path, required: Sequence[str]) -> "Table":
        """Take the first line that has every `required` column as the header."""
        text = read_text(path, MAX_BYTES)
        top = itertools.islice(io.StringIO(text, newline=None), _HEADER_WITHIN_LINES)
        for number, line in enumerate(top, 1):
            splits = {separator: _names(line, separator) for separator in _SEPARATORS}
            separator, columns = max(splits.items(), key=lambda split: len(split[1]))
            if set(required) <= set(columns):
                if twice := [name for name in columns if name and columns.count(name) > 1]:
                    message = f'the column "{twice[0]}" is there twice. Remove one.'
                    raise InputError(message, path, number)
                return cls(path, columns, separator, number, text)
        raise InputError(f"has no header. Start it with the line: {','.join(required)}", path)

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line and cells, without empty rows, `#` comments and repeats of the header."""
        lines = itertools.islice(io.StringIO(self._text, newline=None), self._header_line, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        width = len(self.columns)
        try:
            for written in reader:
                line = self._header_line + reader.line_num
                cells = [cell.strip() for cell in written] + [""] * (width - len(written))
                if not any(cells) or cells[0].startswith("#") or self._is_header(cells):
                    continue
                if any(cells[width:]):
                    cause = f"has {len(cells)} cells, but the header has {width}."
                    fix = f"Put quotes around a cell that holds {self.separator!r}."
                    raise InputError(f"{cause} {fix}", self.path, line)
                row = dict(zip(self.columns, cells, strict=False))
                row.pop("", None)
                yield line, row
        except csv.Error as error:
            line = self._header_line + reader.line_num
            raise InputError(f"{error}. Look for an unclosed quote.", self.path, line) from None

    def _is_header(self, cells: list[str]) -> bool:
        return all(_name(cell) == name for cell, name in zip(cells, self.columns, strict=False))


def _name(cell: str) -> str:
    return "_".join(cell.lower().replace("-", " ").split())


def _names(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
    return [_name(cell.strip().strip('"')) for cell in cells]
