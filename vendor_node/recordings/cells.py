"""Numbers as exports and spreadsheets spell them.

What one cell leaves open (1,234) is settled by the other cells of its table, and is an error
where they do not settle it.
"""

import re
import unicodedata
from math import nan

from corrobit.errors import InputError

_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "-", "na", "n/a", "null", "none"], nan)
_NUMBER = re.compile(r"([+-]?)(\.?\d(?:[\d.,' ]{0,40}\d)?)(e[+-]?\d+)? ?(%|°?[a-zμ][\w/]{0,15})?")
_ACCOUNTANTS = re.compile(r"\((.+)\)|(.+)-")
_DECIMAL = {
    ",": re.compile(r"(?:^[^1-9]*|\d{4}|\.\d{3}),\d|,(?:\d\d?|\d{4,})(?!\d)"),
    ".": re.compile(r"(?:^[^1-9]*|\d{4}|,\d{3})\.\d|\.(?:\d\d?|\d{4,})(?!\d)"),
}
_GROUPED = re.compile(r"\d{1,3}(?:[.,' ]\d{3})+|\d*")


class Numbers:
    def __init__(self) -> None:
        self._marks: set[str] = set()  # The decimal marks that some cell has proved.
        self._units: dict[str, str] = {}

    def learn(self, cells: list[str]) -> None:
        for mark, proof in _DECIMAL.items():
            if mark not in self._marks and any(mark in it and proof.search(it) for it in cells):
                self._marks.add(mark)
        if any(it.count(",") > 1 for it in cells):
            self._marks.add(".")

    def read(self, cell: str, metric: str) -> float:
        """NaN where the cell says that there is no value."""
        if "," not in self._marks or "." not in cell:
            try:
                return float(cell)
            except ValueError:
                pass
        text = unicodedata.normalize("NFKC", cell).lower().replace("\N{MINUS SIGN}", "-")
        if text in _WORDS or text.startswith("#"):
            return _WORDS.get(text, nan)
        if negative := _ACCOUNTANTS.fullmatch(text):
            text = f"-{negative[1] or negative[2]}"
        if number := _NUMBER.fullmatch(text):
            sign, digits, exponent, unit = number.groups("")
            if unit and self._units.setdefault(metric, unit) != unit:
                cause = f'"{cell}" is in another unit than the {self._units[metric]} above it.'
                raise InputError(f"{cause} Give all of {metric} in one unit.")
            whole, _, fraction = digits.partition(self._mark(cell))
            if _GROUPED.fullmatch(whole) and (fraction.isdigit() or not fraction):
                return float(f"{sign}{re.sub('[^0-9]', '', whole)}.{fraction}{exponent}")
        raise InputError(f'{metric}: "{cell[:60]}" is not a number. Write it like -1234.5.')

    def _mark(self, cell: str) -> str:
        if proved := [mark for mark, proof in _DECIMAL.items() if proof.search(cell)]:
            return proved[0]
        if len(self._marks) == 1:
            return next(iter(self._marks))
        if "," in cell or ("." in cell and self._marks):
            cause = f'"{cell}" may have a decimal mark or a mark between thousands.'
            raise InputError(f"{cause} Write numbers like 1234.5.")
        return "."
