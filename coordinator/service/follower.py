"""One region's engine, following the stored journal."""

import hashlib
import itertools
import math
import time
from collections.abc import Iterable

from coordinator.classifier.namer import Namer
from coordinator.engine import entries, survey
from coordinator.engine.region import Region
from coordinator.store import FencedError, Store, Transaction, rows
from coordinator.store.regions import Progress
from coordinator.store.writer import Writer

_ENTRIES_AT_ONCE = 200
_PROGRESS_EVERY_SECONDS = 0.25
_SURVEY_WITHIN_SECONDS = 60
_SHORTEST_REST, _REST_PER_SECOND_SPENT = 0.25, 50


class Follower:
    """It starts from the region's checkpoint, and writes nothing."""

    def __init__(self, store: Store, name: str, namer: Namer):
        self._store, self._bit = store.regions, namer.federation.regions.bits[name]
        records = store.regions.records(name)
        if (wide := next(records, None)) is None:
            raise FencedError("the regions have been drawn anew.")
        self.position: int = wide[1]["position"]
        self.engine = Region(name, namer, store.secret, itertools.chain([wide], records))

    def next_entries(self, until: int) -> list[tuple[int, entries.Entry]]:
        until = min(until, self.position + _ENTRIES_AT_ONCE)
        if until <= self.position:
            return []
        found = self._store.entries(self._bit, self.position, until)
        if not found or any(isinstance(entry, entries.Adopted) for _, entry in found):
            raise FencedError("the federation has changed, or the store was restored.")
        return found

    def apply(self, some: Iterable[tuple[int, entries.Entry]]) -> None:
        for position, entry in some:
            self.position = position
            self.engine.apply(entry)

    def catch_up(self, until: int) -> None:
        while some := self.next_entries(until):
            self.apply(some)


class Holding:
    """A region that this replica holds: it follows, and stores what comes of that."""

    def __init__(self, store: Store, writer: Writer, name: str, namer: Namer):
        """The writer must have claimed the region before `namer` was read from the store."""
        self._name, self.writer = name, writer
        self._follower = follower = Follower(store, name, namer)
        self._progress = store.regions.progress().get(name, Progress(name, 0, 0))
        follower.catch_up(self._progress.position)
        follower.engine.news()  # These were stored with the progress.
        self._unwritten: Transaction | None = None
        self._written_at = self._surveyed_at = self._rest_until = -math.inf
        self._has_heard = True
        self._digests: dict[str, str] = {}

    def step(self, head: int) -> bool:
        """Read on towards the journal's head, and say whether that was reached."""
        if self._unwritten is None:
            self._unwritten = self._read_on(head)
        if self._unwritten:
            self.writer.write(self._unwritten)
            self._unwritten, self._written_at = None, time.monotonic()
        return self._follower.position >= head

    def _read_on(self, head: int) -> Transaction | None:
        follower, engine, name = self._follower, self._follower.engine, self._name
        made, checkpointed = Transaction(), self._progress.checkpointed
        for position, entry in follower.next_entries(head):
            follower.apply([(position, entry)])
            self._has_heard |= isinstance(entry, entries.NodeEntry)
            if isinstance(entry, entries.Checkpointed):
                (key, wide), *records = engine.checkpoint()
                records.append((key, wide | {"position": (checkpointed := position)}))
                made.region_checkpoint = [rows.of_region_record(name, it) for it in records]
                break
        if news := engine.news():
            row = {"region": name, "position": follower.position, "news": rows.dumps(news)}
            made.region_news = [row]
        made.region_surveys = self._survey()
        due = engine.next_deadline if engine.next_deadline < math.inf else None
        progress = Progress(name, follower.position, checkpointed, due)
        is_overdue = time.monotonic() > self._written_at + _PROGRESS_EVERY_SECONDS
        is_urgent = due != self._progress.due or made != Transaction()
        if not (is_urgent or (is_overdue and progress != self._progress)):
            return None
        self._progress, made.regions = progress, [progress._asdict()]
        return made

    def _survey(self) -> list[rows.Row]:
        """The parts that have changed. Always fresh in a small region, and cheap in a large one."""
        engine, began = self._follower.engine, time.monotonic()
        is_stale = self._has_heard or began > self._surveyed_at + _SURVEY_WITHIN_SECONDS
        if not is_stale or began < self._rest_until:
            return []
        changed = []
        for part, value in survey.take(engine.state.intake, engine.own, time.time()).items():
            text = rows.dumps(value)
            if (digest := hashlib.sha256(text.encode()).hexdigest()) != self._digests.get(part):
                self._digests[part] = digest
                changed.append(
                    {"region": self._name, "part": part, "digest": digest, "survey": text}
                )
        now = time.monotonic()
        self._has_heard, self._surveyed_at = False, now
        self._rest_until = now + max(_SHORTEST_REST, (now - began) * _REST_PER_SECOND_SPENT)
        return changed
