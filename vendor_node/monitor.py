"""A vendor's detectors at work: observations in, changes of bits out.

The monitor is handed the time, so a live node, a dry run and a replay all drive the same one.
"""

import dataclasses
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, Literal

from corrobit.bits import Change, mask_of
from vendor_node.board import Board, Wiring
from vendor_node.counters import Counters
from vendor_node.detectors.absence import Absence
from vendor_node.detectors.base import LineDetector, ReadingDetector
from vendor_node.detectors.classifier import LocalClassifier
from vendor_node.detectors.logic import Gate
from vendor_node.inventory import Inventory
from vendor_node.observations import Reading
from vendor_node.scanner import CLOCK_SLACK, Hit, Scanner
from vendor_node.settings import NodeSettings
from vendor_node.syslog import Parser
from vendor_node.tracks import Track, Tracker, Watch

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from vendor_node.questions import Questions

STATE_FORMAT = 1
MAX_EVIDENCE = 100
_EVIDENCE_BYTES = 1024
_POLL_GRACE = 5.0  # A poll that began before an alarm may be stamped just after it.
_CATCH_UP_PAUSE = 2.0

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Evidence:
    """A line or reading that raised a detector. `bit` is None for a private one."""

    bit: int | None
    detector: str
    device: str
    component: str
    time: float
    text: str


class Monitor:
    """With an `executor`, whose threads only wait, local classifiers run in their own processes."""

    def __init__(
        self,
        settings: NodeSettings,
        *,
        executor: "Executor | None" = None,
        inventory: Inventory | None = None,
    ):
        self.settings = settings
        self.counters = Counters()
        self.inventory = inventory or settings.read_inventory()
        self._watches = _watches(settings)
        self._public = mask_of(settings.bits())
        self._board = Board(self.inventory.devices_at, self._public, _gates(self._watches))
        self._tracker = Tracker(self.inventory, self._board, self.counters, settings.max_tracked)
        self._rules: list[tuple[Watch[LineDetector], Any, int]] = []
        self._readers: dict[str, list[Watch[ReadingDetector]]] = {}
        self._followers: dict[str, list[Watch[LineDetector]]] = {}
        self._questions: dict[Watch[Any], Questions] = {}
        patterns: list[str] = []
        for watch in self._watches.values():
            detector = watch.detector
            if watch.of_lines:
                own = detector.patterns()
                patterns += own
                self._rules += [(watch, detector.see, index) for index in range(len(own))]
                if detector.reconcile:
                    self._followers.setdefault(detector.reconcile, []).append(watch)
            elif isinstance(detector, ReadingDetector):
                for metric in detector.inputs():
                    self._readers.setdefault(metric.lower(), []).append(watch)
                if isinstance(detector, LocalClassifier):
                    from vendor_node import questions

                    with settings.blaming(watch.name):
                        self._questions[watch] = questions.Questions(watch, executor, self.counters)
        self._log_bits = mask_of(watch.bits[0] for watch, _, _ in self._rules)
        self.scanner = Scanner(patterns, self._parser(), self.counters)
        self._feeds: dict[str, str] = {}
        self._heard_on: dict[str, str] = {}
        self._catching_up: dict[str, float] = {}

    @property
    def metrics(self) -> list[str]:
        """The metrics that some detector reads, in lower case."""
        return list(self._readers)

    def up(
        self,
        source: str,
        feeds: Literal["lines", "readings"],
        now: float,
        device: str | None = None,
    ) -> None:
        self.advance(now)
        lost = {(source, None), (source, device and self.inventory.device(device))}
        if source in self._feeds and not lost & self._tracker.blind:
            return
        self._feeds[source] = feeds
        self._catching_up.pop(source, None)
        self._tracker.blind -= lost
        if feeds == "lines":
            self._await_lines(source, now)
        self._reconsider(source, now)

    def down(self, source: str, now: float, device: str | None = None) -> None:
        self.advance(now)
        self._catching_up.pop(source, None)
        lost = source, device and self.inventory.device(device)
        if lost not in self._tracker.blind:
            self._tracker.blind.add(lost)
            self._reconsider(source, now)

    def lines(self, source: str, block: bytes, now: float, sender: str | None = None) -> None:
        if source not in self._feeds or (source, None) in self._tracker.blind:
            self.up(source, "lines", now)
        self.advance(now)
        for hit in self.scanner.scan(source, block, now, (sender or "").encode()):
            self.hit(source, hit, now, sender)

    def catch_up(self, source: str, block: bytes, now: float, sender: str | None = None) -> None:
        """Read an old log in silence. What still stands comes out once the source is `up`."""
        if source not in self._catching_up:
            self.down(source, now)
        self._catching_up[source] = now + _CATCH_UP_PAUSE
        for time, *rest in self.scanner.scan(source, block, now, (sender or "").encode(), True):
            time = min(time, now)
            self._run_timers(time)
            self.hit(source, (time, *rest), time, sender)  # type: ignore[arg-type]

    def hit(self, source: str, hit: Hit, now: float, sender: str | None = None) -> None:
        """Take one line that the scanner has matched."""
        time, matches, repeats, line = hit
        tracker = self._tracker
        for index, device, component in matches:
            self.counters.matches += 1
            watch, see, pattern = self._rules[index]
            place = tracker.places.get((device, component, sender)) or tracker.locate(
                device, component, sender
            )
            track = watch.tracks.get(place.key) or tracker.open(watch, place, source)
            if track is None:
                continue
            if track.state.due < time:
                self._elapse(track, time)
            self._heard_on[place.key[0]] = track.source = source
            track.seen, track.lag, track.stale = time, now - time, False
            if occurred := see(track.state, pattern, time, repeats):
                track.cause = cause = watch, 1, place.key, time, line[:_EVIDENCE_BYTES]
                for scope in place.scopes:
                    scope.evidence.append(cause)
            tracker.update(track, time, occurred)
        self._board.flush(time, now)

    def readings(self, source: str, readings: Sequence[Reading], now: float) -> None:
        """Readings of one time change the bits as one."""
        if source not in self._feeds or (source, None) in self._tracker.blind:
            self.up(source, "readings", now)
        # A reading goes ahead of a timer that is due at the same moment.
        self._run_timers(now - 1e-6)
        self.counters.readings += len(readings)
        moment = None
        for reading in readings:
            if not (watches := self._readers.get(reading.metric.lower())):
                continue
            time = min(reading.time, now)
            self.counters.distrusted_stamps += reading.time > now + CLOCK_SLACK
            if moment is not None and time != moment:
                self._conclude(moment, now)
            moment = time
            for watch in watches:
                self._read(watch, source, reading, time, now)
        if moment is not None:
            self._conclude(moment, now)

    def advance(self, now: float) -> None:
        self._run_timers(now)
        for questions in self._questions.values():
            self._answer(questions, now)
            self._board.flush(now, now)
        if self._catching_up:
            for source in [name for name, end in self._catching_up.items() if end <= now]:
                del self._catching_up[source]
                self.up(source, "lines", now)

    @property
    def next_deadline(self) -> float | None:
        timers, renewals = self._tracker.timers, self._board.renewals
        soonest = timers[0][0] if timers else inf
        if renewals and renewals[0][0] < soonest:
            soonest = renewals[0][0]
        if self._questions or self._catching_up:
            polls = (questions.poll_at for questions in self._questions.values())
            soonest = min(soonest, *polls, *self._catching_up.values())
        return None if soonest == inf else soonest

    def reset(self, now: float, scope: str | None = None, detector: str | None = None) -> int:
        """Start the chosen components afresh where they are not 0, and say how many there were."""
        self.advance(now)
        names = self._watches if detector is None else self.settings.behind(detector)
        stuck = [
            track
            for name in names
            for track in self._watches[name].tracks.values()
            if track.state.level
            and (scope is None or any(scope == at.id for at in track.place.scopes))
        ]
        for track in stuck:
            self._restart(track, now, now)
        self._board.flush(now, now)
        return len(stuck)

    def take(self) -> list[Change]:
        """What must leave since the last call, in order."""
        changes, self._board.outbox = self._board.outbox, []
        return changes

    def snapshot(self, now: float) -> list[Change]:
        """Every bit that is 1 or 0. Call `take` first: this includes what that would give."""
        return self._board.snapshot(now)

    def evidence(self, scope: str) -> list[Evidence]:
        """What is behind the 1s at a scope and what last raised any there, oldest first."""
        if (bits := self._board.scopes.get(scope)) is None:
            return []
        standing = (
            t.cause for t in self._tracks() if t.level and t.cause and bits in t.place.scopes
        )
        causes = sorted({*standing, *bits.evidence}, key=lambda cause: (cause[3], cause[0].name))
        return [self._evidence(*cause) for cause in causes[-MAX_EVIDENCE:]]

    def dump(self) -> dict[str, Any]:
        watches = {
            name: {"is": _fingerprint(watch), "tracks": [*map(_dumped, watch.tracks.values())]}
            for name, watch in self._watches.items()
            if watch.tracks
        }
        return {"format": STATE_FORMAT, "detectors": watches}

    def restore(self, state: dict[str, Any], now: float) -> None:
        """Take up a `dump`. Its bits stay unknown until their sources are up."""
        if state.get("format") != STATE_FORMAT:
            log.warning("the saved state of the detectors has another format, so they start afresh")
            return
        for name, saved in state["detectors"].items():
            watch = self._watches.get(name)
            if watch is None or saved["is"] != _fingerprint(watch):
                continue
            for device, component, source, times, stale, fields, text in saved["tracks"]:
                place = self._tracker.locate(device, component, None)
                track = watch.tracks.get(place.key) or self._tracker.open(watch, place, source)
                if track is None:
                    continue
                if source not in self._feeds:
                    self._tracker.blind.add((source, None))
                track.state = dataclasses.replace(track.state, **json.loads(fields))
                track.seen, track.raised, track.lag = json.loads(times)
                track.level, track.stale = track.state.level, stale
                track.cause = text and (watch, track.level or 1, place.key, track.raised, text)
                self._tracker.update(track, now)
        while self._tracker.timers and self._tracker.timers[0][0] <= now:
            self._tracker.fire_next(flush=False)
        self._board.flush(now, now)

    def _read(
        self, watch: Watch[ReadingDetector], source: str, reading: Reading, time: float, now: float
    ) -> None:
        place = self._tracker.locate(reading.device, reading.component, None)
        track = watch.tracks.get(place.key) or self._tracker.open(watch, place, source)
        if track is None:
            return
        inputs = watch.detector.inputs()
        if time < track.seen and len(inputs) == 1:
            self.counters.late_readings += 1
            return
        if track.state.due < time:
            self._elapse(track, time)
        metric = next(name for name in inputs if name.lower() == reading.metric.lower())
        track.source, track.seen, track.lag, track.stale = source, time, now - time, False
        watch.detector.read(track.state, metric, reading.value, time)
        if watch in self._questions:
            self._questions[watch].add(track)
        elif track.state.level or track.state.due != inf:
            self._note(track, f"{metric} = {reading.value:g}")
        self._tracker.update(track, time)
        if track.state.level == 0 and track.state.due == inf:
            for follower in self._followers.get(watch.name, ()):
                stuck = follower.tracks.get(place.key)
                if stuck and stuck.state.level and now >= stuck.seen + stuck.lag + _POLL_GRACE:
                    self._restart(stuck, time, now)

    def _conclude(self, time: float, now: float) -> None:
        for questions in self._questions.values():
            self._answer(questions, now)
        self._board.flush(time, now)

    def _answer(self, questions: "Questions", now: float) -> None:
        for track, time, question, level in questions.answers(now):
            track.state.level = level
            if level:
                self._note(track, ", ".join(f"{name} = {it:g}" for name, it in question.items()))
            self._tracker.update(track, time)

    def _note(self, track: Track, text: str) -> None:
        """Keep the reading that began a 1, and not each one that follows."""
        level = track.state.level or 1
        if track.level != level:
            track.cause = track.watch, level, track.place.key, track.seen, text
            for scope in track.place.scopes:
                scope.evidence.append(track.cause)

    def _evidence(
        self, watch: Watch[Any], level: int, key: tuple[str, str], time: float, text: str | bytes
    ) -> Evidence:
        bit = watch.bits[level - 1]
        public = bit if self._public >> bit & 1 else None
        return Evidence(public, watch.name, *key, time, _readable(text))

    def _elapse(self, track: Track, time: float) -> None:
        """Observations that arrive together may lie further apart than the track's timer."""
        while (due := track.state.due) < time:
            track.watch.detector.elapse(track.state)
            self._tracker.update(track, due)
            self._board.flush(due, due + track.lag)

    def _restart(self, track: Track, time: float, now: float) -> None:
        track.state, track.stale = track.watch.detector.start(), False
        track.lag = now - time
        if isinstance(track.watch.detector, Absence):
            track.watch.detector.see(track.state, 0, time, 1)
        self._tracker.update(track, time)

    def _run_timers(self, now: float) -> None:
        timers, renewals = self._tracker.timers, self._board.renewals
        while True:
            if (
                renewals
                and renewals[0][0] <= now
                and not (timers and timers[0][0] < renewals[0][0])
            ):
                self._board.renew_next()
            elif timers and timers[0][0] <= now:
                self._tracker.fire_next()
            else:
                return

    def _await_lines(self, source: str, now: float) -> None:
        """Start the wait for each expected line again: time spent deaf is no absence."""
        for watch in self._watches.values():
            if not isinstance(watch.detector, Absence):
                continue
            if watch.detector.of_whole_devices:
                for device in self.inventory.devices:
                    place = self._tracker.locate(device, "", None)
                    if place.scopes and place.key not in watch.tracks:
                        self._tracker.open(watch, place, source)
            for track in list(watch.tracks.values()):
                if track.source == source and not (track.shown or track.cause):
                    self._restart(track, now, now)

    def _reconsider(self, source: str, now: float) -> None:
        """A source came or went. A device not heard yet may be behind any source of lines."""
        for track in [track for track in self._tracks() if track.source == source]:
            self._tracker.update(track, now)
        if self._feeds.get(source) == "lines":
            lost = {pair for pair in self._tracker.blind if self._feeds.get(pair[0]) == "lines"}
            dead = {name for name, device in lost if device is None}
            silent = {device for _, device in lost}

            def deaf(device: str) -> bool:
                heard_on = self._heard_on.get(device)
                return device in silent or (heard_on in dead if heard_on else bool(dead))

            for name, scope in self._board.scopes.items():
                hearing = not lost or not any(map(deaf, self.inventory.devices_at[name]))
                scope.listening = self._log_bits if hearing else 0
                self._board.touched[scope] = None
        self._board.flush(now, now)

    def _tracks(self) -> Iterator[Track]:
        return (track for watch in self._watches.values() for track in watch.tracks.values())

    def _parser(self) -> Parser:
        settings, locate = self.settings, self._tracker.locate
        if not settings.timezones:
            return Parser(settings.zone)
        zones = {self.inventory.device(name): settings.zone_of(name) for name in settings.timezones}
        return Parser(zone_of=lambda host: zones.get(locate(host, b"", None).key[0], settings.zone))


def _watches(settings: NodeSettings) -> dict[str, Watch[Any]]:
    spare = iter(range(max(settings.bits(), default=-1) + 1, 2**31))
    return {
        name: Watch(name, it, tuple(next(spare) if bit is None else bit for bit in it.outputs()))
        for name, it in settings.in_order().items()
    }


def _gates(watches: dict[str, Watch[Any]]) -> list[Wiring]:
    def bits(names: Sequence[str]) -> int:
        return mask_of(watches[name].bits[0] for name in names)

    return [
        Wiring(watch.bits[0], bits(gate.all_of), bits(gate.any_of), bits(gate.none_of))
        for watch in watches.values()
        if not watch.of_lines and isinstance(gate := watch.detector, Gate)
    ]


def _fingerprint(watch: Watch[Any]) -> list[Any]:
    """A state outlives a change of bit, limit or pattern, but not of what it is the state of."""
    detector = watch.detector
    if watch.of_lines:
        return [type(detector).__name__, len(detector.patterns())]
    return [type(detector).__name__, len(watch.bits), *detector.inputs()]


def _dumped(track: Track) -> list[Any]:
    # As text, because strict JSON has no infinity.
    times = json.dumps([track.seen, track.raised, track.lag])
    fields = json.dumps(dataclasses.asdict(track.state))
    text = track.cause and _readable(track.cause[4])
    return [*track.place.key, track.source, times, track.stale, fields, text]


def _readable(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode(errors="replace").strip()
