"""Which chances to ask are taken, so that a day's few questions go where they are worth most."""

from dataclasses import dataclass, field
from math import inf
from typing import Literal

DAY = 86400.0

Reason = Literal["unsure", "recheck"]

_LEAST_WORTH = 0.1
_RISE = 1.15
_PACE = 0.75
"""The share of the budget that doubts use in the long run."""
_RECHECKS = 0.1
"""The share that goes to rechecking alarms, and again to rechecking quiet components."""


@dataclass
class Budget:
    """Each question raises the bar and time lowers it, so it settles where the budget lasts."""

    asked: list[float] = field(default_factory=list)
    bar: float = _LEAST_WORTH
    time: float = 0.0
    rechecked: list[float] = field(default_factory=lambda: [0.0, 0.0])
    """When a verdict of healthy, and one of broken, was last rechecked."""

    def has_spent(self, count: int, now: float) -> bool:
        """Whether the last 24 hours hold that many questions."""
        return len(self.asked) >= count and self.asked[-count] > now - DAY

    def spend(self, a_day: int, worth: float, alarm: bool, now: float) -> Reason | None:
        """Never more than `a_day` in any 24 hours."""
        if self.has_spent(a_day, now):
            return None
        days = max(now - self.time, 0) / DAY
        self.bar = max(self.bar * _RISE ** (-days * a_day * _PACE), _LEAST_WORTH)
        self.time = now
        reason: Reason
        if worth > self.bar:
            reason, self.bar = "unsure", self.bar * _RISE
        elif now - (self.rechecked[alarm] or -inf) >= DAY / (a_day * _RECHECKS):
            reason, self.rechecked[alarm] = "recheck", now
        else:
            return None
        self.asked = [*self.asked, now][-a_day:]
        return reason
