"""A log pattern, which stands until its `clear` line or for a `hold`."""

from math import inf
from typing import Self

from pydantic import model_validator

from corrobit.config import FieldError
from vendor_node.detectors.base import DEFAULT_HOLD, LineDetector, Period, State
from vendor_node.matching.patterns import Pattern, lopsided


class Log(LineDetector):
    log: Pattern
    clear: Pattern | None = None
    hold: Period | None = None
    """With `clear` too, whichever comes first ends the 1."""

    @model_validator(mode="after")
    def _clear_can_find_the_alarm(self) -> Self:
        if self.clear == self.log:
            raise FieldError("is the same as `log`, so it would never be raised. Fix it.", "clear")
        if name := lopsided(self.patterns()):
            fix = f"Put (?P<{name}>...) in both, or in neither."
            raise FieldError(f"would never clear what `log` raises. {fix}", "clear")
        return self

    def patterns(self) -> tuple[str, ...]:
        # A clear often repeats its alarm's words, so it comes last and wins.
        return (self.log, self.clear) if self.clear else (self.log,)

    def see(self, state: State, pattern: int, time: float, repeats: int) -> bool:
        if pattern:
            state.level, state.due = 0, inf
            return False
        state.level = 1
        state.due = time + (self.hold or (inf if self.clear else DEFAULT_HOLD))
        return True
