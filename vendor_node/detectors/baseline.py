"""A reading that strays from what this component usually shows."""

from dataclasses import dataclass
from math import exp, isfinite, sqrt
from typing import Annotated, Literal

from pydantic import Field

from corrobit.config import AnyCase
from vendor_node.detectors.base import Period
from vendor_node.detectors.threshold import Alarm, Sustained


@dataclass(slots=True)
class Usual(Alarm):
    count: int = 0
    mean: float = 0.0
    variance: float = 0.0
    time: float = 0.0


class Baseline(Sustained):
    baseline: str
    deviations: float = Field(5, gt=0)
    at_least: float = Field(0, ge=0)
    """A smaller difference never counts, however steady the metric has been."""
    direction: Annotated[Literal["both", "up", "down"], AnyCase] = "both"
    learn: int = Field(30, ge=2)
    """The bit is unknown until it has had this many readings."""
    memory: Period = 86400

    def inputs(self) -> tuple[str, ...]:
        return (self.baseline,)

    def start(self) -> Usual:
        return Usual()

    def read(self, state: Usual, metric: str, value: float, time: float) -> None:
        if not isfinite(value):
            self.conclude(state, None, time)
            return
        gap, strays = value - state.mean, None
        if state.count >= self.learn:
            allowed = max(self.deviations * sqrt(state.variance), self.at_least)
            strays = {"both": abs(gap), "up": gap, "down": -gap}[self.direction] > allowed
        self.conclude(state, strays, time)
        fading = min(1 - exp(min(state.time - time, 0) / self.memory), 1 / self.learn)
        state.time = time
        if strays:
            # A fault must not widen what is usual. A lasting shift slowly becomes the new level.
            state.mean += fading * gap
            return
        state.count += 1
        weight = max(1 / state.count, fading)
        state.mean += weight * gap
        state.variance = (1 - weight) * (state.variance + weight * gap * gap)
