"""An expected line that fails to come."""

from math import inf

from vendor_node.detectors.base import LineDetector, Period, State
from vendor_node.matching.patterns import Pattern, groups


class Absence(LineDetector):
    expect: Pattern
    every: Period

    awaits = True

    @property
    def of_whole_devices(self) -> bool:
        """If so, listed devices are awaited from the start, and not only once they are heard."""
        return not groups(self.expect).keys() & {b"component", b"instance"}

    def patterns(self) -> tuple[str, ...]:
        return (self.expect,)

    def see(self, state: State, pattern: int, time: float, repeats: int) -> bool:
        state.level, state.due = 0, time + self.every
        return False

    def elapse(self, state: State) -> None:
        state.level, state.due = 1, inf
