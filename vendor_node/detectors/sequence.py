"""Lines that come in a given order within a given time: the paper's timing bit."""

from dataclasses import dataclass, field
from math import inf
from typing import Self

from pydantic import Field, model_validator

from corrobit.config import FieldError
from vendor_node.detectors.base import DEFAULT_HOLD, LineDetector, Period, State
from vendor_node.matching.patterns import Pattern, lopsided


@dataclass(slots=True)
class Progress(State):
    began: list[float] = field(default_factory=list)
    """For each step, when the latest run that has got that far began."""
    until: float = -inf


class Sequence(LineDetector):
    sequence: tuple[Pattern, ...] = Field(min_length=2)
    within: Period
    hold: Period = DEFAULT_HOLD

    @model_validator(mode="after")
    def _steps_can_meet(self) -> Self:
        if name := lopsided(self.sequence):
            fix = f"Put (?P<{name}>...) in every step, or in none."
            raise FieldError(f"would never be completed. {fix}", "sequence")
        return self

    def patterns(self) -> tuple[str, ...]:
        # Last step first, so that one line never takes two steps of the same run.
        return self.sequence[::-1]

    def start(self) -> Progress:
        return Progress(0, began=[-inf] * len(self.sequence))

    def see(self, state: Progress, pattern: int, time: float, repeats: int) -> bool:
        step = len(self.sequence) - 1 - pattern
        began = state.began[step - 1] if step else time
        if not began <= time <= began + self.within:
            return False
        if complete := pattern == 0:
            state.level, state.until = 1, time + self.hold
            state.began = [-inf] * len(self.sequence)
        else:
            state.began[step] = began
        state.due = state.until if state.level else state.began[0] + self.within
        return complete

    def elapse(self, state: Progress) -> None:
        forget = state.began[0] + self.within
        state.level, state.due = 0, forget if forget > state.due else inf
