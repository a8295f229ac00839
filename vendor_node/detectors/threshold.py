"""A reading past a limit, with hysteresis and a time for which it must stay there."""

from dataclasses import dataclass
from math import inf, isnan
from typing import Self

from pydantic import Field, FiniteFloat, model_validator

from corrobit.config import FieldError
from vendor_node.detectors.base import ReadingDetector, State, Wait


@dataclass(slots=True)
class Alarm(State):
    raised: bool = False
    """Outlasts a gap in the readings, during which the level is unknown."""


class Sustained(ReadingDetector):
    """A condition on readings that must last `for` a time before it counts."""

    lasting: Wait = Field(0, alias="for")

    def start(self) -> Alarm:
        return Alarm()

    def elapse(self, state: Alarm) -> None:
        state.level, state.raised, state.due = 1, True, inf

    def conclude(self, state: Alarm, holds: bool | None, time: float) -> None:
        if holds is None:
            state.level, state.due = None, inf
        elif not holds:
            state.level, state.raised, state.due = 0, False, inf
        elif state.raised or time >= min(state.due, time + self.lasting):
            self.elapse(state)
        else:
            state.level, state.due = 0, min(state.due, time + self.lasting)


class Limits(Sustained):
    above: FiniteFloat | None = None
    below: FiniteFloat | None = None
    clear_below: FiniteFloat | None = None
    clear_above: FiniteFloat | None = None

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        if self.above is None and self.below is None:
            raise FieldError("has no limit. Add `above` or `below`.")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise FieldError("is over `above`, so every reading would count. Swap them.", "below")
        if self.clear_below is not None and (self.above is None or self.clear_below > self.above):
            raise FieldError("goes with an `above` that is no lower. Fix either.", "clear_below")
        if self.clear_above is not None and (self.below is None or self.clear_above < self.below):
            raise FieldError("goes with a `below` that is no higher. Fix either.", "clear_above")
        return self

    def compare(self, state: Alarm, value: float, time: float) -> None:
        high = self.above is not None and value > self.above
        low = self.below is not None and value < self.below
        if state.raised:
            high |= self.clear_below is not None and value >= self.clear_below
            low |= self.clear_above is not None and value <= self.clear_above
        self.conclude(state, None if isnan(value) else high or low, time)


class Threshold(Limits):
    metric: str

    def inputs(self) -> tuple[str, ...]:
        return (self.metric,)

    def read(self, state: Alarm, metric: str, value: float, time: float) -> None:
        self.compare(state, value, time)
