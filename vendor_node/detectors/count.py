"""A line that comes at least `count` times within a sliding `window`."""

import bisect
from dataclasses import dataclass, field
from math import inf

from pydantic import Field

from vendor_node.detectors.base import LineDetector, Period, State
from vendor_node.matching.patterns import Pattern

MAX_COUNT = 10_000


@dataclass(slots=True)
class Window(State):
    times: list[float] = field(default_factory=list)
    """The latest occurrences, oldest first: no more than `count` matter."""


class Count(LineDetector):
    log: Pattern
    count: int = Field(ge=1, le=MAX_COUNT)
    window: Period

    def patterns(self) -> tuple[str, ...]:
        return (self.log,)

    def start(self) -> Window:
        return Window(0)

    def see(self, state: Window, pattern: int, time: float, repeats: int) -> bool:
        times = state.times
        at = bisect.bisect(times, time)
        times[at:at] = [time] * min(repeats, self.count)
        if times:
            del times[
                : max(len(times) - self.count, bisect.bisect_left(times, times[-1] - self.window))
            ]
        self._judge(state)
        return True

    def elapse(self, state: Window) -> None:
        state.times = [time for time in state.times if time + self.window > state.due]
        self._judge(state)

    def _judge(self, state: Window) -> None:
        state.level = int(len(state.times) >= self.count)
        # A 1 ends when its oldest line leaves the window. A 0 is forgotten when its newest does.
        state.due = state.times[0 if state.level else -1] + self.window if state.times else inf
