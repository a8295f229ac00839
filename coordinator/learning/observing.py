"""The vectors that the classifier saw: during each ticket, and when nothing was wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from coordinator.classifier.namer import Namer
from coordinator.classifier.settings import ClassifierSettings, Mode
from coordinator.engine import Engine, entries
from coordinator.engine.join import ScopeBits
from coordinator.federation import Failure, Federation, Signature
from coordinator.learning.history import History
from coordinator.learning.truth import Truth
from corrobit.bits import mask_of, numbers_in


@dataclass(slots=True, eq=False)
class Example:
    """A period in which a failure should show at a scope."""

    failure: str | None
    """None for a period that only keeps bits from counting as stray."""
    start: float
    end: float
    vectors: set[int] = field(default_factory=set)
    """Each set of bits that stood at 1 together."""
    known: int = -1
    """The bits that were never unknown."""
    first: dict[int, float] = field(default_factory=dict)
    """By position, when each bit was first at 1."""
    beside: set[str | None] = field(default_factory=set)
    """The other failures at its scope meanwhile."""
    rises: Sequence[tuple[float, int]] = ()
    """When bits went to 1 at its scope, in its period or not. The scope's examples share it."""

    def fullest(self, signature: int) -> int:
        """The vector with most of a signature, and then with most bits."""
        return max(self.vectors, key=lambda it: ((it & signature).bit_count(), it.bit_count(), it))

    def signature(self, failure: Failure) -> Signature:
        """The one that it shows the largest share of."""
        return max(
            failure.signatures,
            key=lambda it: (self.fullest(it.present) & it.present).bit_count() / len(it.sequence),
        )

    def telling(self, federation: Federation) -> int:
        """The bits that say something of this failure: known, and not owed to one beside it."""
        failure, owed = federation.declared[self.failure or ""], 0
        # A late ticket has its failure's own bits ahead of it. Those are no omen.
        for name in (self.beside | failure.warns_of) - {failure.name}:
            owed |= federation.declared[name or ""].bits
        return (self.known | mask_of(self.first)) & (failure.bits | ~owed)


@dataclass(slots=True)
class Observations:
    is_complete: bool
    """Whether there were tickets. Labels alone leave most strays uncounted."""
    examples: dict[str, list[Example]] = field(default_factory=lambda: defaultdict(list))
    """By failure."""
    strays: Counter[tuple[str | None, int, int]] = field(default_factory=Counter)
    """How often bits peaked when nothing was wrong: by the scope's kind, ones and known."""
    rises: Counter[int] = field(default_factory=Counter)
    """Outside every ticket and label, how often each set of bits went to 1."""
    seconds: dict[tuple[int, int], float] = field(default_factory=lambda: defaultdict(float))
    """And how long each vector stood."""


def observe(history: History, federation: Federation, truth: Truth) -> Observations:
    # Only the engine's join is wanted, so it gets the one classifier that needs no training.
    untrained = {"classifier": ClassifierSettings(mode=Mode.EXACT)}
    joining = Federation(federation.settings.model_copy(update=untrained), federation.scopes)
    engine = Engine(joining, Namer.for_federation(joining), records=history.records())
    intake = engine.state.intake
    intake.examiner = observer = _Observer(history, federation, truth)
    for scope in intake.scopes.values():
        observer.examine(scope, history.start, history.start)
    for entry in history.entries():
        if isinstance(entry, entries.NodeEntry):
            engine.apply(entry)
            engine.take()
    return observer.finish()


@dataclass(slots=True)
class _Track:
    """One scope's present vector, and the periods that it has yet to pass."""

    kind: str | None
    since: float
    coming: list[Example]
    """The latest first."""
    current: list[Example] = field(default_factory=list)
    ones: int = 0
    known: int = 0
    rising: bool = False


class _Observer:
    def __init__(self, history: History, federation: Federation, truth: Truth):
        self._history, self._scopes, self._truth = history, federation.scopes, truth
        self._found = Observations(is_complete=truth.complete[0] < truth.complete[1])
        self._tracks: dict[str, _Track] = {}
        self._examples: dict[str, list[Example]] = defaultdict(list)
        self._rises: dict[str, list[tuple[float, int]]] = {}
        for failure, case, start, end in truth.chances(federation):
            upstream = self._scopes.upstream(case.scope)
            fitting = (it for it in upstream if failure.occurs_at(self._scopes[it].kind))
            earliest = start if failure.warns_of else case.start
            if history.start <= earliest and case.start <= history.end:
                for scope in list(fitting)[:1]:
                    rises = self._rises.setdefault(scope, [])
                    self._examples[scope].append(Example(failure.name, start, end, rises=rises))
        self._trouble: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for case in truth.cases:
            self._trouble[case.scope].append(truth.during(case))
        self._false_alarms: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for case in truth.false_alarms:
            self._false_alarms[case.scope].append((case.start, case.end))

    def examine(self, scope: ScopeBits, moment: float, now: float) -> None:
        track = self._tracks.get(scope.id) or self._track(scope)
        if (scope.ones, scope.known) != (track.ones, track.known):
            self._leave(scope.id, track, max(moment, track.since), scope.ones, scope.known)

    def rewind(self, scope: ScopeBits, since: float, now: float) -> None:
        self.examine(scope, scope.latest, now)

    def finish(self) -> Observations:
        for id, track in self._tracks.items():
            self._leave(id, track, max(self._history.end, track.since), 0, 0)
            _introduce(self._examples[id])
            for example in self._examples[id]:
                if example.failure and (example.known > 0 or example.first):
                    example.known = max(example.known, 0)
                    self._found.examples[example.failure].append(example)
        return self._found

    def _track(self, scope: ScopeBits) -> _Track:
        # Trouble upstream explains bits here too, so they are not stray.
        periods = self._examples[scope.id] + [
            Example(None, *period)
            for id in self._scopes.upstream(scope.id)
            for period in self._trouble.get(id, ())
        ]
        periods.sort(key=lambda it: -it.start)
        track = self._tracks[scope.id] = _Track(scope.kind, self._history.start, periods)
        return track

    def _leave(self, id: str, track: _Track, until: float, ones: int, known: int) -> None:
        """Account for the vector that stood until now, and take on the next."""
        while track.coming and track.coming[-1].start <= until:
            track.current.append(track.coming.pop())
        if track.current:
            track.current = [it for it in track.current if it.end >= track.since]
        for example in track.current:
            _note(example, track, until)
        if until > self._history.start:
            self._count(id, track, until, ones)
        track.rising = bool(ones & ~track.ones) or (track.rising and ones == track.ones)
        track.since, track.ones, track.known = until, ones, known

    def _count(self, id: str, track: _Track, until: float, following: int) -> None:
        found, since = self._found, track.since
        if not track.ones or not track.current:
            found.seconds[track.ones, track.known] += until - since
        risen = following & ~track.ones
        if risen and id in self._rises:
            self._rises[id].append((until, risen))
        if risen and all(it.end < until for it in track.current):
            found.rises[risen] += 1
        if track.rising and track.ones & ~following and not track.current:
            first, last = self._truth.complete
            marked = (start <= until and since <= end for start, end in self._false_alarms[id])
            if first <= since <= last or any(marked):
                found.strays[track.kind, track.ones, track.known] += 1


def _introduce(examples: list[Example]) -> None:
    """Tell each of a scope's examples which others overlap it."""
    standing: list[Example] = []
    for example in sorted(examples, key=lambda it: it.start):
        standing = [it for it in standing if it.end >= example.start]
        for other in standing:
            other.beside.add(example.failure)
            example.beside.add(other.failure)
        standing.append(example)


def _note(example: Example, track: _Track, until: float) -> None:
    if example.failure is None:
        return
    example.vectors.add(track.ones)
    if until > track.since:
        example.known &= track.known
    for position in numbers_in(track.ones):
        example.first.setdefault(position, track.since)
