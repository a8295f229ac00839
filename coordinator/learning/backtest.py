"""What a changed federation would have made of the stored bits.

Both versions run over the same entries, each for the whole time, so every difference comes from
the change and none from what was live on some day.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from coordinator.classifier.namer import Namer
from coordinator.engine import Engine, Incident, Summary, entries
from coordinator.engine.summary import summarise
from coordinator.learning.history import History


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    """An incident as it ended under one version."""

    scope: str
    failure: str | None
    opened: float
    resolved: float
    """Infinity while it is open."""
    paged_at: float | None
    """When it first woke someone."""
    summary: Summary


class Change(StrEnum):
    GAINED = "gained"
    LOST = "lost"
    RENAMED = "renamed"
    REPAGED = "repaged"
    """The same name, but it pages under one version only."""


@dataclass(frozen=True, slots=True)
class Difference:
    """A gained incident's `before`, or a lost one's `after`, is its unknown pattern, or None."""

    change: Change
    before: Found | None
    after: Found | None

    @property
    def incident(self) -> Found:
        """The named side: the later one, if both are."""
        found = self.before if self.change is Change.LOST else self.after
        assert found is not None
        return found


@dataclass(frozen=True, slots=True)
class Backtest:
    start: float
    end: float
    before: list[Found]
    after: list[Found]
    differences: list[Difference]
    """Oldest first."""

    def of(self, change: Change) -> list[Difference]:
        return [it for it in self.differences if it.change is change]


def backtest(history: History, before: Namer, after: Namer) -> Backtest:
    """Compare two versions, each given as its classifier."""
    old, new = run(history, [before, after])
    differences = sorted(compare(old, new), key=lambda it: (it.incident.opened, it.incident.scope))
    return Backtest(history.start, history.end, old, new, differences)


def run(history: History, namers: Sequence[Namer]) -> list[list[Found]]:
    """For each version, the incidents that were open at the history's start or came after it."""
    runs = [_Run(namer, history) for namer in namers]
    for entry in history.entries():
        if isinstance(entry, entries.ResolvedByHand):
            for closed in history.archive.starting_with(entry.incident):
                for one in runs:
                    one.resolve_by_hand(entry, closed)
        elif not isinstance(entry, entries.IncidentEntry):
            for one in runs:
                one.apply(entry)
    return [one.finish(history.start) for one in runs]


def compare(before: Iterable[Found], after: Iterable[Found]) -> Iterator[Difference]:
    """Pair incidents that overlap at a scope: first by name, then by a bit that they share."""
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    pairs = sorted(_overlapping(old, new), key=lambda pair: _distance(*pair))
    for was, now in pairs:
        alike = was.failure == now.failure or not _bits(was).isdisjoint(_bits(now))
        if alike and was in old and now in new:
            del old[was], new[now]
            if change := _change(was, now):
                yield Difference(change, was, now)
    yield from (Difference(Change.LOST, was, None) for was in old if was.failure)
    yield from (Difference(Change.GAINED, None, now) for now in new if now.failure)


class _Run:
    def __init__(self, namer: Namer, history: History):
        self._engine = Engine(namer.federation, namer, records=history.records())
        self._incidents: dict[str, Incident] = {}
        self._paged_at = {it.id: it.opened for it in self._engine.state.board if it.paged}
        # The keyframe's incidents were named by the version of its day. Those that this one ends
        # on the spot are not its own.
        self._adopted = self._engine.state.now
        self._engine.adopt(namer.federation, namer, self._adopted)

    def apply(self, entry: entries.Entry) -> None:
        self._engine.apply(entry)
        self._collect()

    def resolve_by_hand(self, entry: entries.ResolvedByHand, closed: Summary) -> None:
        """Ids differ from run to run, so close the incident that rests on the same bits."""
        self._engine.advance(entry.time)
        bits = closed["evidence"]["seen"].keys()
        standing = self._engine.state.board.at(closed["scope"])
        if alike := [it for it in standing if it.is_open and not bits.isdisjoint(it.times)]:
            incident = min(alike, key=lambda it: it.failure != closed["failure"])
            self.apply(dataclasses.replace(entry, incident=incident.id))

    def finish(self, start: float) -> list[Found]:
        self._engine.advance(math.inf)
        self._collect()
        found = []
        for id, it in self._incidents.items():
            resolved = math.inf if it.resolved is None else it.resolved
            is_own = it.ended is None or it.ended > self._adopted
            if is_own and resolved >= start and not it.is_withdrawn:
                summary, paged_at = summarise(it, self._engine.federation), self._paged_at.get(id)
                found.append(Found(it.scope, it.failure, it.opened, resolved, paged_at, summary))
        return sorted(found, key=lambda it: (it.opened, it.scope))

    def _collect(self) -> None:
        effects = self._engine.take()
        for id, (incident, _) in effects.incidents.items():
            self._incidents[id] = incident
        for notice in effects.notices:
            if notice.kind == "page":
                self._paged_at.setdefault(notice.subject, notice.time)


def _overlapping(old: Iterable[Found], new: Iterable[Found]) -> Iterator[tuple[Found, Found]]:
    sides = [(it, 0) for it in old] + [(it, 1) for it in new]
    standing: dict[tuple[str, int], list[Found]] = defaultdict(list)
    for found, side in sorted(sides, key=lambda it: it[0].opened):
        others = standing[found.scope, 1 - side]
        others[:] = [it for it in others if it.resolved >= found.opened]
        yield from ((other, found) if side else (found, other) for other in others)
        standing[found.scope, side].append(found)


def _distance(was: Found, now: Found) -> tuple[int, bool, float]:
    # Names pair up first: a renaming stays one even if it leaves an unknown pattern over.
    unnamed = (was.failure is None) + (now.failure is None)
    return unnamed, was.failure != now.failure, abs(was.opened - now.opened)


def _change(was: Found, now: Found) -> Change | None:
    if was.failure == now.failure:
        return None if (was.paged_at is None) == (now.paged_at is None) else Change.REPAGED
    if was.failure is None:
        return Change.GAINED
    return Change.LOST if now.failure is None else Change.RENAMED


def _bits(found: Found) -> set[str]:
    return set(found.summary["evidence"]["seen"])
