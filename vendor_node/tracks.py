"""Each detector's state for each component that it has heard of, and when that state is due."""

import heapq
import itertools
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from math import inf
from typing import Any, Generic, NamedTuple, TypeVar

from vendor_node.board import Board, ScopeBits
from vendor_node.counters import Counters
from vendor_node.detectors.base import Detector, LineDetector, State
from vendor_node.inventory import Inventory

MAX_NAME = 256
_CACHED_PLACES = 50_000

D = TypeVar("D", bound=Detector, covariant=True)


class Place(NamedTuple):
    """A device and component by the inventory's names, and the scopes that they feed."""

    key: tuple[str, str]
    scopes: tuple[ScopeBits, ...]


@dataclass(slots=True, eq=False)
class Watch(Generic[D]):
    """A detector at work."""

    name: str
    detector: D
    bits: tuple[int, ...]
    tracks: dict[tuple[str, str], "Track"] = field(default_factory=dict)
    of_lines: bool = field(init=False)
    expire: float | None = field(init=False)

    def __post_init__(self) -> None:
        self.of_lines, self.expire = isinstance(self.detector, LineDetector), self.detector.expire

    def covers(self, device: str) -> bool:
        globs = self.detector.devices
        return not globs or any(fnmatchcase(device.lower(), glob.lower()) for glob in globs)


@dataclass(slots=True, eq=False)
class Track:
    watch: Watch[Any]
    place: Place
    state: State
    source: str
    shown: int | None = 0
    """The level that the board has."""
    seen: float = -inf
    """The event time of the latest observation."""
    lag: float = 0.0
    """How long after its event time that observation arrived. Timers run that much later."""
    raised: float = -inf
    """The event time of the present 1."""
    level: int | None = 0
    """The state's level when it was last looked at, whether or not its source was live."""
    stale: bool = False
    wake: float = inf
    cause: Any = None
    """The observation behind the present 1."""


class Tracker:
    def __init__(self, inventory: Inventory, board: Board, counters: Counters, limit: int):
        self.timers: list[tuple[float, int, Track]] = []
        self.blind: set[tuple[str, str | None]] = set()
        """Sources, and single devices of a source, that are not live."""
        self._inventory, self._board, self._counters = inventory, board, counters
        self._room = limit
        self._order = itertools.count()
        self.places: dict[tuple[Any, ...], Place] = {}
        """By the device, component and sender as they were written."""

    def locate(self, device: str | bytes, component: str | bytes, sender: str | None) -> Place:
        if place := self.places.get((device, component, sender)):
            return place
        name = self._inventory.device(_text(device), sender or "")
        part, scopes = self._inventory.locate(name, _text(component))
        place = Place((name, part), tuple(self._board.scopes[scope] for scope in scopes))
        if len(self.places) >= _CACHED_PLACES:
            self.places.clear()
        if len(device) + len(component) <= MAX_NAME:
            self.places[device, component, sender] = place
        return place

    def open(self, watch: Watch[Any], place: Place, source: str) -> Track | None:
        """A new track, unless the component is not this detector's or cannot be tracked."""
        detector = watch.detector
        if detector.devices and not watch.covers(place.key[0]):
            return None
        if not place.scopes:
            self._counters.lack(*place.key)
            return None
        if not watch.of_lines or not self._room:
            for scope in place.scopes:
                self._board.touched[scope] = None
                scope.measured |= 0 if watch.of_lines else sum(1 << bit for bit in watch.bits)
                if not self._room and not scope.doubters.get(watch.bits[0]):
                    scope.doubt(watch.bits, 1)  # What was not followed cannot be called 0.
        if not self._room:
            self._counters.over_limit += 1
            return None
        self._room -= 1
        track = watch.tracks[place.key] = Track(watch, place, detector.start(), source)
        return track

    def update(self, track: Track, time: float, renewed: bool = False) -> None:
        """Put a track's state on the board, and set its timer."""
        state, watch = track.state, track.watch
        level, due = state.level, state.due
        if renewed or level != track.level:
            track.level, track.raised = level, time
        if watch.expire and (level or not watch.of_lines):
            if track.stale:
                level = None
            else:
                due = min(due, max(track.seen, track.raised) + watch.expire)
        blind = self.blind
        if blind and ((track.source, None) in blind or (track.source, track.place.key[0]) in blind):
            level = None
        if level != track.shown or (level and renewed):
            self._board.move(track.place.scopes, watch.bits, track.shown, level, track.raised)
            track.shown = level
        if due != inf:
            if (due := due + track.lag) < track.wake:
                track.wake = due
                heapq.heappush(self.timers, (due, next(self._order), track))
        elif watch.of_lines and state.level == 0 and track.wake == inf:
            # At rest, a log detector's track says nothing that its live source does not.
            if level is None:
                self._board.move(track.place.scopes, watch.bits, None, 0, time)
            del watch.tracks[track.place.key]
            self._room += 1

    def fire_next(self, flush: bool = True) -> None:
        now, _, track = heapq.heappop(self.timers)
        if now != track.wake:
            return
        track.wake, time = inf, now - track.lag
        state, watch = track.state, track.watch
        # The same sums as in `update`, so that rounding cannot leave a timer just short of due.
        if state.due + track.lag <= now:
            time = state.due
            watch.detector.elapse(state)
        elif watch.expire and max(track.seen, track.raised) + watch.expire + track.lag <= now:
            track.stale = True
        self.update(track, time)
        if flush:
            self._board.flush(time, now)


def _text(name: str | bytes) -> str:
    return (name if isinstance(name, str) else name.decode(errors="replace"))[:MAX_NAME].strip()
