"""Joining what every node says of a scope into one vector. All masks are in the joined layout."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corrobit.bits import Value, numbers_in

MAX_PAST_PULSES = 12
_ZERO, _ONE = Value.ZERO.value, Value.ONE.value

Pulse = tuple[float, float, float]
"""One bit's spell at 1: the event times when it was raised and last renewed, and its arrival."""


class PastPulse(NamedTuple):
    position: int
    pulse: Pulse
    cleared: float
    clear_arrived: float


@dataclass(slots=True, eq=False)
class Vector:
    """A scope's bits at one moment."""

    ones: int = 0
    known: int = 0
    lost: int = 0
    """Unknown bits that a node does watch here. The other unknown bits, nobody watches."""
    spent: int = 0
    """Bits at 1 whose incident was resolved by hand. They count again once they are fresh."""
    pulses: dict[int, Pulse] = field(default_factory=dict)
    """By position, for each bit last heard to be 1, even if it is unknown now."""


@dataclass(slots=True, eq=False, kw_only=True)
class ScopeBits(Vector):
    """A scope's bits now, and enough of their past to place evidence that arrives late."""

    id: str
    kind: str | None
    views: list["NodeView"] = field(default_factory=list)
    raised: int = 0
    """The bits that have a pulse."""
    latest: float = 0
    """The latest event time of a raise, renewal or clear."""
    past: list[tuple[int, Pulse, float, float]] = field(default_factory=list)
    """Each shaped like `PastPulse`. Plain tuples, as one is made for every clear."""

    def join(self) -> None:
        """A bit is 1 if any node says so, and 0 only if every node that watches it does."""
        ones = known = lost = raised = 0
        for view in self.views:
            raised |= view.said
            ones |= view.said & view.known
            known |= view.known
            lost |= view.watched & ~view.known
        self.ones, self.raised = ones, raised
        self.lost = lost = lost & ~ones
        self.known = known & ~lost

    def moments(self, since: float, heard_after: float) -> list[float]:
        """The event times, from `since` on, at which the vector changed."""
        times = {time for pulse in self.pulses.values() for time in pulse[:2]}
        for _, pulse, cleared, _ in self.recent(heard_after):
            times.update(pulse[:2], [cleared])
        return sorted(time for time in times if time >= since)

    def at(self, moment: float, heard_after: float) -> Vector:
        """The vector as it really stood at an event time, by all that has arrived since."""
        pulses = {p: pulse for p, pulse in self.pulses.items() if pulse[0] <= moment}
        ones = sum(1 << position for position in pulses) & self.ones
        for position, pulse, cleared, _ in self.recent(heard_after):
            if pulse[0] <= moment < cleared:
                pulses[position] = pulse
                ones |= 1 << position
        return Vector(ones, self.known | ones, self.lost & ~ones, self.spent, pulses)

    def recent(self, heard_after: float) -> list[PastPulse]:
        return [PastPulse(*past) for past in self.past if past[3] >= heard_after]


@dataclass(slots=True, eq=False)
class NodeView:
    """What one node says of one scope."""

    node: "Node"
    scope: ScopeBits
    said: int = 0
    """Bits that it last called 1, even if they are unknown now."""
    known: int = 0
    watched: int = 0
    restated: int = 0
    """Bits that the snapshot under way has named."""

    def change(self, bits: int, value: int, time: float, now: float, flap: float) -> bool:
        """Apply one change, and say whether a bit was raised, renewed or cleared by it."""
        scope = self.scope
        ones, raised = scope.ones, scope.raised
        self.watched |= bits
        if value == _ONE:
            self.said |= bits
            self.known |= bits
        elif value == _ZERO:
            self.said &= ~bits
            self.known |= bits
        else:
            self.known &= ~bits
        scope.join()
        if value != _ONE:
            return _end_pulses(scope, raised, time, now)

        moved, pulses = False, scope.pulses
        for position in numbers_in(bits):
            bit, pulse = 1 << position, pulses.get(position)
            if pulse is None or (time > pulse[1] + flap and ones & bit):
                # A renewal after a long quiet is a new event whose clear was lost. After a spell
                # of unknown it may be the old event, found again.
                pulses[position] = (time, time, now)
            elif time > pulse[1]:
                pulses[position] = (pulse[0], time, now if scope.spent & bit else pulse[2])
            elif time < pulse[0]:
                pulses[position] = (time, pulse[1], pulse[2])
                moved = True
                continue
            else:
                continue
            scope.spent &= ~bit
            moved = True
        return moved

    def withdraw(self, now: float) -> None:
        """Take back all that the node said here, as if it had never watched this scope."""
        scope, raised = self.scope, self.scope.raised
        scope.views.remove(self)
        scope.join()
        _end_pulses(scope, raised, now, now)


def _end_pulses(scope: ScopeBits, raised_before: int, time: float, now: float) -> bool:
    fallen = raised_before & ~scope.raised
    if not fallen:
        return False
    scope.spent &= ~fallen
    past = scope.past
    for position in numbers_in(fallen):
        past.append((position, scope.pulses.pop(position), time, now))
    del past[:-MAX_PAST_PULSES]
    return True


@dataclass(slots=True, eq=False)
class Node:
    vendor: str
    number: int
    epoch: int = 0
    sequence: int = 0
    joined: float = 0
    """When this epoch first came."""
    silent_since: float | None = None
    views: dict[str, NodeView] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.vendor}/{self.number}"
