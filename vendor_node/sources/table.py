"""A table of readings, as CSV or JSON lines, that is followed as it grows or piped in."""

import logging
import time
from contextlib import aclosing
from operator import attrgetter
from pathlib import Path
from typing import Annotated

from pydantic import Field

from corrobit.config import Duration, RelativePath
from corrobit.errors import InputError
from vendor_node.observations import Reading
from vendor_node.recordings.readings import ReadingTable
from vendor_node.sources.base import Outlet, Source
from vendor_node.sources.follower import Block
from vendor_node.sources.following import follow
from vendor_node.sources.roster import Roster

log = logging.getLogger(__name__)

_HEAD_LINES = 50
_SWEEPS = 10


class Table(Source):
    feeds = "readings"

    readings: RelativePath
    stale_after: Annotated[Duration, Field(gt=0)] = 900

    async def run(self, outlet: Outlet) -> None:
        rows, roster, sweep = _Rows(self.readings, outlet), Roster(outlet, ""), 0.0
        async with aclosing(follow(self.readings, outlet)) as blocks:
            async for block in blocks:
                now = time.time()
                if block and block.old:
                    outlet.old_readings(roster.admit(rows.read(block), None))
                    continue
                if now >= sweep:
                    # The first sweep is silent too, or what is long stale would show for a moment.
                    deliver = outlet.readings if sweep else outlet.old_readings
                    deliver(roster.lapsed(now - self.stale_after))
                    sweep = now + min(self.stale_after / _SWEEPS, 1)
                if block:
                    outlet.readings(roster.admit(rows.read(block), now))
                outlet.up()


class _Rows:
    """The top of the file is kept in the bookmark, for its header is needed long after."""

    def __init__(self, path: Path, outlet: Outlet):
        self._path, self._outlet = path, outlet
        self._head: list[str] = outlet.bookmark.setdefault("head", [])
        self._complained = False
        self._resume()

    def read(self, block: Block) -> list[Reading]:
        if self._metrics != self._outlet.metrics:
            self._resume()
        lines = block.lines.decode("utf-8-sig", "replace").splitlines(keepends=True)
        if block.offset == 0 and lines and self._has_header(lines):
            self._head.clear()
            self._resume()
        self._head += lines[: _HEAD_LINES - len(self._head)]
        readings, faults = _sift(self._table, lines)
        self._outlet.lost("unreadable row", len(faults))
        if faults and not self._complained:
            self._complained = True
            log.warning("%s: rows such as this are left out: %r: %s", self._path, *faults[0])
        return sorted(readings, key=attrgetter("time"))

    def _has_header(self, lines: list[str]) -> bool:
        """After a rotation, many writers go on without one."""
        readings, faults = _sift(self._blank(), lines[:_HEAD_LINES])
        return bool(readings or not faults)

    def _resume(self) -> None:
        self._metrics = self._outlet.metrics
        self._table = self._blank()
        _sift(self._table, self._head)

    def _blank(self) -> ReadingTable:
        return ReadingTable(self._path, self._outlet.zone, self._metrics)


def _sift(table: ReadingTable, lines: list[str]) -> tuple[list[Reading], list[tuple[str, str]]]:
    """The readings in the good rows, and each bad row with its fault."""
    try:
        return table.read("".join(lines)), []
    except InputError:
        readings, faults = [], []
    for line in lines:
        try:
            readings += table.read(line)
        except InputError as error:
            # The error's line number counts only what this table has been given.
            faults.append((line.strip()[:200], str(error).partition(": ")[2]))
    return readings, faults
