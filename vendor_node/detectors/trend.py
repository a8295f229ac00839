"""A reading whose straight-line trend crosses a limit within a horizon."""

import itertools
import statistics
from dataclasses import dataclass, field
from math import isfinite, nan

from vendor_node.detectors.base import Period
from vendor_node.detectors.threshold import Alarm, Limits

MIN_POINTS = 4
MAX_POINTS = 24


@dataclass(slots=True)
class History(Alarm):
    times: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    slope: float = nan


class Trend(Limits):
    trend: str
    horizon: Period
    window: Period | None = None
    """How far back the trend is fitted. As far as the horizon, unless given."""

    def inputs(self) -> tuple[str, ...]:
        return (self.trend,)

    def start(self) -> History:
        return History()

    def read(self, state: History, metric: str, value: float, time: float) -> None:
        window = self.window or self.horizon
        if isfinite(value) and (not state.times or time - state.times[-1] >= window / MAX_POINTS):
            keep = max(sum(time - old <= window for old in state.times), MIN_POINTS - 1)
            state.times, state.values = [*state.times[-keep:], time], [*state.values[-keep:], value]
            if len(state.times) >= MIN_POINTS:
                state.slope = _median_slope(state.times, state.values)
        # A reading that is past the limit already needs no trend, and counts even as it recovers.
        past = (self.above is not None and value > self.above) or (
            self.below is not None and value < self.below
        )
        self.compare(state, value if past else value + state.slope * self.horizon, time)


def _median_slope(times: list[float], values: list[float]) -> float:
    """Theil and Sen's estimate, which a stray reading does not tilt."""
    pairs = itertools.combinations(zip(times, values, strict=True), 2)
    return statistics.median((y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairs)
