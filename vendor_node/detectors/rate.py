"""How fast a counter grows, per second, against a limit."""

from dataclasses import dataclass
from math import isnan, nan

from vendor_node.detectors.threshold import Alarm, Limits


@dataclass(slots=True)
class LastCount(Alarm):
    value: float = nan
    time: float = nan


class Rate(Limits):
    rate: str

    def inputs(self) -> tuple[str, ...]:
        return (self.rate,)

    def start(self) -> LastCount:
        return LastCount()

    def read(self, state: LastCount, metric: str, value: float, time: float) -> None:
        if time == state.time:
            return
        # A counter that fell has wrapped or restarted. Nothing tells which, so there is no rate.
        grown = value - state.value
        self.compare(state, grown / (time - state.time) if grown >= 0 else nan, time)
        if not isnan(value):
            state.value, state.time = value, time
