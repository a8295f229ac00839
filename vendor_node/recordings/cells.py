"""Times and numbers as exports and spreadsheets spell them.

What one cell leaves open (01/02/2027, 1,234) is settled by the other cells of its table, and is an
error where they do not settle it.
"""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, tzinfo
from math import nan

from corrobit.errors import InputError
from vendor_node.syslog.stamps import ZONE_NAMES

_ISO_FIX = "Write times like 2027-01-31T23:00:00Z."
_NUMERIC = re.compile(r"\d{1,20}(?:\.\d+)?(?:[eE]\+?\d\d?)?")
_COMPACT = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)(\d{4}|\d{6})?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d{2,4}\b")
_SPREADSHEET_DAYS = 36_526, 60_000  # From the year 2000 on.
_NO_YEAR = datetime.fromisoformat("1000-01-01")
_LATEST = 32_503_680_000  # The year 3000.

_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "-", "na", "n/a", "null", "none"], nan)
_NUMBER = re.compile(r"([+-]?)(\.?\d(?:[\d.,' ]{0,40}\d)?)(e[+-]?\d+)? ?(%|°?[a-zμ][\w/]{0,15})?")
_ACCOUNTANTS = re.compile(r"\((.+)\)|(.+)-")
_DECIMAL = {
    ",": re.compile(r"(?:^[^1-9]*|\d{4}|\.\d{3}),\d|,(?:\d\d?|\d{4,})(?!\d)"),
    ".": re.compile(r"(?:^[^1-9]*|\d{4}|,\d{3})\.\d|\.(?:\d\d?|\d{4,})(?!\d)"),
}
_GROUPED = re.compile(r"\d{1,3}(?:[.,' ]\d{3})+|\d*")


class Times:
    def __init__(self, zone: tzinfo):
        self._zone = zone
        self._orders: set[bool] = set()  # True for day first.
        self._counts_seconds = False

    def learn(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if date := _DAY_AND_MONTH.match(cell):
                if int(date[1]) > 12 or date[2] == ".":
                    self._orders.add(True)
                elif int(date[3]) > 12:
                    self._orders.add(False)
            elif not self._counts_seconds and _NUMERIC.fullmatch(cell):
                self._counts_seconds = not _SPREADSHEET_DAYS[0] < float(cell) < _SPREADSHEET_DAYS[1]

    def read(self, cell: str) -> float:
        try:
            if compact := _COMPACT.fullmatch(cell):
                moment = datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
            elif _NUMERIC.fullmatch(cell):
                return self._since_epoch(cell)
            else:
                moment = self._moment(cell)
            time = (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).timestamp()
        except InputError:
            raise
        except (ValueError, OverflowError):
            time = nan
        if not 0 <= time < _LATEST:
            raise InputError(f'"{cell[:60]}" is not a date and time. {_ISO_FIX}')
        return time

    def _since_epoch(self, cell: str) -> float:
        if not self._counts_seconds:
            raise InputError(f'"{cell}" looks like a spreadsheet\'s number for a date. {_ISO_FIX}')
        time = float(cell)
        while time >= _LATEST:  # Milliseconds, microseconds or nanoseconds.
            time /= 1000
        return time

    def _moment(self, cell: str) -> datetime:
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            from dateutil import parser
        date = _DAY_AND_MONTH.match(cell)
        if date and len(self._orders) != 1 and int(date[1]) != int(date[3]):
            raise InputError(f'"{cell}" may have the day or the month first. {_ISO_FIX}')
        day_first = bool(date) and True in self._orders
        return parser.parse(cell[:100], default=_NO_YEAR, dayfirst=day_first, tzinfos=_named_zone)


def _named_zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    if name and offset is None and name.encode() not in ZONE_NAMES:
        raise ValueError(name)
    return ZONE_NAMES[name.encode()] if name and offset is None else offset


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
