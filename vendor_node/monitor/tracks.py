"""Each detector's state for each component that it has heard of, and when that state is due."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from vendor_node.counters import Counters
from vendor_node.detectors.base import State
from vendor_node.inventory import Inventory
from vendor_node.monitor.board import Board, ScopeBits
from vendor_node.monitor.timers import Timers
from vendor_node.monitor.watches import Watch

MAX_NAME = 256
_CACHED_PLACES = 50_000


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A device and component by the inventory's names, and the scopes that they feed."""

    key: str
    device: str
    component: str
    instance: str
    scopes: tuple[ScopeBits, ...]


Cause = tuple[Watch[Any], int, Place, float, str | bytes]
"""An observation that raised a detector to a level: where, when, and its text."""


@dataclass(slots=True, eq=False)
class Track:
    watch: Watch[Any]
    place: Place
    state: State
    source: str
    shown: int | None = 0
    """The level that the board has."""
    level: int | None = 0
    """The state's level when it was last looked at, whether or not its source was live."""
    seen: float = -inf
    """The event time of the latest observation."""
    lag: float = 0.0
    """How long after its event time that observation arrived. Timers run that much later."""
    raised: float = -inf
    """The event time of the present 1."""
    stale: bool = False
    wake: float = inf
    cause: Cause | None = None

    def note(self, time: float, text: str | bytes) -> None:
        """Keep an observation as the evidence of a 1."""
        self.cause = cause = self.watch, self.state.level or 1, self.place, time, text
        for scope in self.place.scopes:
            scope.evidence.append(cause)


@dataclass(slots=True)
class Span:
    """The time that the logs cover. Outside it, no line can be missed."""

    start: float = -inf
    end: float = inf

    def include(self, times: Sequence[float]) -> None:
        if times:
            self.start, self.end = min(self.start, min(times)), max(self.end, max(times))


class Tracker:
    def __init__(
        self,
        watches: dict[str, Watch[Any]],
        inventory: Inventory,
        board: Board,
        counters: Counters,
        limit: int,
    ):
        self.watches = watches
        self.timers: Timers[Track] = Timers()
        self.blind: set[tuple[str, str | None]] = set()
        """Sources, and single devices of a source, that are not live."""
        self.places: dict[tuple[Any, ...], Place] = {}
        """By the device, component and sender as they were written."""
        self.overflowed: set[tuple[Watch[Any], ScopeBits]] = set()
        """Where a component could not be followed, so that its bits cannot be called 0."""
        self.measured: dict[str, list[Track]] = {}
        """By device, the tracks of readings. Unlike those of lines, they are never closed."""
        self.moved: dict[Track, None] | None = None
        """Where someone saves the tracks: those that have changed since they last cleared this."""
        self.span = Span()
        self._inventory, self._board, self._counters = inventory, board, counters
        self._room = limit

    def __iter__(self) -> Iterator[Track]:
        return iter([track for watch in self.watches.values() for track in watch.tracks.values()])

    def locate(self, device: str | bytes, component: str | bytes, sender: str | None) -> Place:
        if place := self.places.get((device, component, sender)):
            return place
        name = self._inventory.device(_text(device).strip(), sender or "")
        part, _, instance = (it.strip() for it in _text(component).partition("\n"))
        part, ids = self._inventory.locate(name, part)
        scopes = tuple(self._board.scopes[scope] for scope in ids)
        place = Place(f"{name}\n{part.lower()}\n{instance}", name, part, instance, scopes)
        if len(self.places) >= _CACHED_PLACES:
            self.places.clear()
        if len(device) + len(component) <= MAX_NAME:
            self.places[device, component, sender] = place
        return place

    def open(self, watch: Watch[Any], place: Place, source: str) -> Track | None:
        """A new track, unless the component is not this detector's or cannot be tracked."""
        if watch.devices and not watch.covers(place.device):
            return None
        if not place.scopes:
            self._counters.lack(place.device, place.component)
            return None
        if not self._room:
            self._overflow(watch, place)
            return None
        self._room -= 1
        track = watch.tracks[place.key] = Track(watch, place, watch.detector.start(), source)
        if not watch.of_lines:
            self.measured.setdefault(place.device, []).append(track)
            for scope in place.scopes:
                self._board.measure(scope, watch.bits)
        return track

    def update(self, track: Track, time: float, renewed: bool = False) -> None:
        """Put a track's state on the board, and set its timer. Every change of it ends here."""
        if self.moved is not None:
            self.moved[track] = None
        state, watch = track.state, track.watch
        level, due = state.level, state.due
        if renewed or level != track.level:
            track.level, track.raised = level, time
        if watch.expire and (level or not watch.of_lines):
            if track.stale:
                level = None
            else:
                due = min(due, max(track.seen, track.raised) + watch.expire)
        if self.blind and self._is_blind(track):
            level = None
        if level != track.shown or (level and renewed):
            self._board.move(track.place.scopes, watch.bits, track.shown, level, track.raised)
            track.shown = level
        if due != inf:
            if (due := due + track.lag) < track.wake:
                track.wake = due
                self.timers.add(due, track)
        elif watch.of_lines and state.level == 0 and track.wake == inf:
            # At rest, a log detector's track says nothing that its live source does not.
            if level is None:
                self._board.move(track.place.scopes, watch.bits, None, 0, time)
            del watch.tracks[track.place.key]
            self._room += 1

    def fire(self, flush: bool = True) -> None:
        """Wake the tracks that are due soonest."""
        now = self.timers.soonest
        for track in self.timers.pop():
            if track.wake != now:
                continue
            track.wake, time = inf, now - track.lag
            state, watch = track.state, track.watch
            # The same sums as in `update`, so that rounding cannot leave a timer just short of due.
            if state.due + track.lag <= now:
                time = state.due
                if watch.awaits:
                    self._miss(track)
                else:
                    watch.detector.elapse(state)
            elif watch.expire and max(track.seen, track.raised) + watch.expire + track.lag <= now:
                track.stale = True
            self.update(track, time)
            if flush:
                self._board.flush(time, now)

    def bring_up_to(self, track: Track, time: float) -> None:
        """Observations that arrive together may lie further apart than the track's timer."""
        while (due := track.state.due) < time:
            track.watch.detector.elapse(track.state)
            self.update(track, due)
            self._board.flush(due, due + track.lag)

    def restart(self, track: Track, time: float, now: float) -> None:
        detector = track.watch.detector
        track.state, track.stale, track.lag = detector.start(), False, now - time
        if track.watch.awaits:
            detector.see(track.state, 0, time, 1)
        self.update(track, time)

    def forgive(self, watch: Watch[Any], scope: ScopeBits) -> None:
        """Let bits be 0 again where a component once could not be followed."""
        self.overflowed.remove((watch, scope))
        self._board.move([scope], watch.bits, None, 0, -inf)

    def _overflow(self, watch: Watch[Any], place: Place) -> None:
        self._counters.over_limit += 1
        for scope in place.scopes:
            if (watch, scope) not in self.overflowed:
                self.overflowed.add((watch, scope))
                self._board.move([scope], watch.bits, 0, None, -inf)

    def _miss(self, track: Track) -> None:
        """An awaited line has not come, which says nothing if it could not have been heard."""
        time, detector = track.state.due, track.watch.detector
        if time > self.span.end:
            track.state.due = inf
        elif time < self.span.start + detector.every:
            detector.see(track.state, 0, self.span.start, 1)
        elif self._is_blind(track):
            detector.see(track.state, 0, time, 1)
        else:
            detector.elapse(track.state)
            track.note(time, "the expected line did not come")

    def _is_blind(self, track: Track) -> bool:
        source = track.source
        return (source, None) in self.blind or (source, track.place.device) in self.blind


def _text(name: str | bytes) -> str:
    return (name if isinstance(name, str) else name.decode(errors="replace"))[:MAX_NAME]
