"""From results to notices: decoded, joined by advice, entered in the book and handed to actions.

The cursor is saved with the notices. So a result that was waiting for advice when the node was
killed is sent again.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from corrobit.bits import Result
from vendor_node.advice.cases import Question
from vendor_node.live.advising import Advising
from vendor_node.live.duties import Duties
from vendor_node.live.notices import Book, Entry, Notice
from vendor_node.live.state import State
from vendor_node.monitor import Monitor
from vendor_node.tasks import Crew, doze

ADVICE_WITHIN = 5.0
# Results are entered in batches, since that takes a disk sync.
_AT_ONCE, _ADVISED_AT_ONCE = 1000, 20


class Results:
    """`told` is given each batch of notices once it is on disk."""

    def __init__(
        self, state: State, duties: Duties, crew: Crew, told: Callable[[Sequence[Notice]], None]
    ):
        self._state, self._duties, self._crew, self._told = state, duties, crew, told
        self.book, self.advising = Book(state), Advising()
        self.cursor: int = state.get("cursor", 0)
        self.count = self.unadvised = 0
        self._history: Path | None = None
        self._waiting: deque[tuple[Entry, int, float]] = deque()
        """Each entry with its cursor, and the time after which it goes on without advice."""
        self._arrived = asyncio.Event()

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def consult(self, history: Path | None) -> None:
        """Use this history from now on, and have it read ahead of the first result."""
        self._history, self.advising.problem = history, None
        if history:
            self._crew.start(self.advising.ask(history, Question("")))

    def take(self, results: Sequence[Result], monitor: Monitor) -> None:
        now, deadline = time.time(), time.monotonic() + ADVICE_WITHIN
        evidence = monitor.evidence_by_scope({result.scope for result in results})
        for result in results:
            notice = Notice.of(result, monitor.settings.decode.get(result.failure))
            entry = Entry(now, notice, [*map(asdict, evidence.get(result.scope, ()))])
            self._waiting.append((entry, result.cursor, deadline))
            self.cursor = result.cursor
        self._arrived.set()

    async def run(self) -> None:
        while True:
            await doze(self._arrived, None)
            while self._waiting:
                count = min(len(self._waiting), _ADVISED_AT_ONCE if self._history else _AT_ONCE)
                ready = [await self._advised(*self._waiting[at]) for at in range(count)]
                self._enter(ready)
                for _ in ready:
                    self._waiting.popleft()
                await asyncio.sleep(0)

    async def _advised(self, entry: Entry, cursor: int, deadline: float) -> tuple[Entry, int]:
        notice = entry.notice
        if not self._history or notice.resolved:
            return entry, cursor
        if not notice.is_news_after(self.book.latest(notice.incident)):
            return entry, cursor
        advice = None
        if (patience := deadline - time.monotonic()) > 0:
            asking = self._crew.start(self.advising.ask(self._history, entry.question()))
            if (await asyncio.wait([asking], timeout=patience))[0]:
                advice = asking.result()
        self.unadvised += advice is None
        return entry._replace(notice=replace(notice, advice=advice)), cursor

    def _enter(self, ready: Sequence[tuple[Entry, int]]) -> None:
        news = []
        for entry, cursor in ready:
            before = self.book.latest(entry.notice.incident)
            if entry.notice.is_news_after(before):
                self.book.add(entry)
                self._duties.add(entry.notice, before, cursor, entry.time)
                news.append(entry.notice)
        self.count += len(news)
        self._state.put("cursor", ready[-1][1])
        self._state.commit()
        self._told(news)
