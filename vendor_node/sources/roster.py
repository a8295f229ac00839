"""The series that a source has delivered, so that one that stops loses its value."""

import math
import time
from collections.abc import Iterable, Sequence

from vendor_node.observations import Reading
from vendor_node.sources.base import Outlet

MAX_SERIES = 100_000

Series = tuple[str, str, str]
"""A device, a component and a metric."""


class Roster:
    """Its list outlives a restart, since the values that the detectors hold do too."""

    def __init__(self, outlet: Outlet, name: str):
        self._outlet = outlet
        self._saved: list[Series] = outlet.bookmark.setdefault("series", {}).setdefault(name, [])
        # JSON has made a list of each.
        series = ((device, component, metric) for device, component, metric in self._saved)
        self._heard = dict.fromkeys(series, time.time())

    @property
    def devices(self) -> set[str]:
        return {device for device, _, _ in self._heard}

    def admit(self, readings: Iterable[Reading], now: float | None) -> list[Reading]:
        """Those that there is room for. They were heard `now`, or else each at its own time."""
        admitted = []
        for reading in readings:
            if (series := reading[1:4]) not in self._heard:
                if len(self._heard) >= MAX_SERIES:
                    self._outlet.lost("too many series")
                    continue
                self._saved.append(series)
            self._heard[series] = reading.time if now is None else now
            admitted.append(reading)
        return admitted

    def lapsed(self, before: float) -> Sequence[Reading]:
        """Strike off each series last heard before then, with a reading that says "no value"."""
        gone = [series for series, heard in self._heard.items() if heard < before]
        for series in gone:
            del self._heard[series]
        if gone:
            self._saved[:] = self._heard
        now = time.time()
        return [Reading(now, *series, math.nan) for series in gone]
