"""One reader's place in its vendor's results."""

import asyncio
from collections.abc import Iterator

from coordinator.service.calls import Call
from coordinator.service.recorder import Recorder
from coordinator.store.archive import Archive
from corrobit import wire
from corrobit.bits import Result
from corrobit.v1 import federation_pb2 as pb

_RESULTS_PER_MESSAGE = 1000
_MAX_UNSENT_RESULTS = 20_000


class Reader:
    def __init__(self, call: Call, recorder: Recorder, archive: Archive):
        assert call.vendor
        self.vendor, self._call = call.vendor, call
        self._recorder, self._archive = recorder, archive
        self.news = asyncio.Event()
        self._cursor = 0
        self._results: list[Result] = []
        self._must_catch_up = True

    @property
    def has_more(self) -> bool:
        return self._must_catch_up or bool(self._results)

    def start(self, after: int, since: float) -> list[pb.Results]:
        """Begin after a cursor or, without one, at a time. Returns what was open before then.

        Those may be sent only once the recorder has stored what it holds now.
        """
        engine = self._recorder.engine
        latest = engine.state.broadcast.cursors[self.vendor]
        self._cursor = min(after or wire.microseconds(since), latest)
        if after:
            return []
        still_open = engine.open_results(self.vendor)
        return list(self._messages([it for it in still_open if it.cursor <= self._cursor]))

    def offer(self, results: list[Result]) -> None:
        """Queue stored results. For a reader that does not take them, they wait on disk instead."""
        self._results += results
        if len(self._results) > _MAX_UNSENT_RESULTS:
            self._results, self._must_catch_up = [], True
        self.news.set()

    async def take(self) -> Iterator[pb.Results]:
        if self._must_catch_up:
            self._must_catch_up = False
            results = await asyncio.to_thread(
                self._archive.results, self.vendor, self._cursor, _RESULTS_PER_MESSAGE
            )
            self._must_catch_up |= len(results) == _RESULTS_PER_MESSAGE
            await self._call.pay(len(results))
        else:
            results, self._results = [it for it in self._results if it.cursor > self._cursor], []
        if results:
            self._cursor = results[-1].cursor
        return self._messages(results)

    def _messages(self, results: list[Result]) -> Iterator[pb.Results]:
        if self._call.reach:
            outside = self._call.reach.outside([result.scope for result in results])
            results = [result for result in results if result.scope not in outside]
        for start in range(0, len(results), _RESULTS_PER_MESSAGE):
            some = results[start : start + _RESULTS_PER_MESSAGE]
            yield pb.Results(results=map(wire.encode_result, some))
