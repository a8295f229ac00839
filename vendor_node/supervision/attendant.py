"""Stands between a pupil and the monitor, as `Inference` does for a local classifier."""

from collections.abc import Collection
from math import inf
from typing import Any

from vendor_node.classifiers.inference import Answered
from vendor_node.detectors.base import ReadingDetector
from vendor_node.detectors.learned import RESULT, Gathered, Learned
from vendor_node.matching.patterns import groups
from vendor_node.monitor.tracks import Place, Track
from vendor_node.monitor.watches import Watch
from vendor_node.supervision.pupil import Pupil
from vendor_node.supervision.questions import Reply


class Attendant:
    def __init__(self, watch: Watch[Learned], watches: dict[str, Watch[Any]]):
        self.watch, self._detector = watch, watch.detector
        self.pupil = Pupil(watch.detector)
        self.incidents: Collection[tuple[str, int]] = ()
        """The scope and failure of each open one."""
        self.poll_at = inf
        self._waiting: dict[Track, None] = {}
        self._doubted: dict[Track, None] = {}
        # A logic detector has no components, and stands only at scopes.
        own = [watches[name] for name in watch.detector.triggers]
        own = [it for it in own if it.of_lines or isinstance(it.detector, ReadingDetector)]
        self._searched = [it for it in own if _has_instances(it)]
        self._looked_up = [it for it in own if it not in self._searched]
        operands = [watches[name] for name in watch.detector.operands()]
        self._of_scopes = [it for it in operands if it not in own]

    def add(self, track: Track) -> None:
        self._waiting[track] = None

    def answer(self, number: int, reply: Reply, now: float) -> None:
        """The component that it is about is judged again at once, and others at their next step."""
        subject = self.pupil.questions[number].subject
        self.pupil.answer(number, reply)
        for track in self.watch.tracks.values():
            if (track.place.device, track.place.component) == subject:
                self._doubted[track], self.poll_at = None, now

    def answers(self, now: float) -> list[Answered]:
        if not (self._waiting or self._doubted):
            return []
        answered: list[Answered] = []
        logged = [(it.name, _raised_in(it)) for it in self._searched]
        for track in self._waiting | self._doubted:
            state, place = track.state, track.place
            assert isinstance(state, Gathered)
            subject, time = (place.device, place.component), track.seen
            if self._detector.take_step(state):
                raised = self._raised(place, logged)
                verdict = self.pupil.see(subject, state.values, raised, time, now)
            elif track in self._doubted and self._detector.is_whole(state):
                verdict = self.pupil.judge(subject, state.values, self._raised(place, logged), time)
                time = max(time, now - track.lag)
            else:
                continue
            answered.append((track, time, state.values, None if verdict is None else int(verdict)))
        self._waiting, self._doubted, self.poll_at = {}, {}, inf
        return answered

    def _raised(self, place: Place, logged: list[tuple[str, set[str]]]) -> list[str]:
        keys = place.key, f"{place.device}\n\n"
        raised = [name for name, found in logged if not found.isdisjoint(keys)]
        for watch in self._looked_up:
            if any((track := watch.tracks.get(key)) and track.shown for key in keys):
                raised.append(watch.name)
        for watch in self._of_scopes:
            if any((cell := at.cells.get(watch.bits[0])) and cell.raisers for at in place.scopes):
                raised.append(watch.name)
        wanted = ((at.id, failure) for at in place.scopes for failure in self._detector.results)
        return [*raised, RESULT] if any(it in self.incidents for it in wanted) else raised


def _has_instances(watch: Watch[Any]) -> bool:
    return watch.of_lines and b"instance" in groups(watch.detector.patterns()[0])


def _raised_in(watch: Watch[Any]) -> set[str]:
    """The keys of the components where it is 1, whichever of their alarms holds it."""
    return {key[: key.rindex("\n") + 1] for key, track in watch.tracks.items() if track.shown}
