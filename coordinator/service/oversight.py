"""The hub's side of the regions: it takes in their news, and knows how far each has read."""

import asyncio
import contextlib
import json
import time
from collections import deque
from typing import Any, NamedTuple

from coordinator.engine import Effects, entries
from coordinator.engine.survey import Survey
from coordinator.service.recorder import Recorder
from coordinator.store.lease import REGION
from coordinator.store.regions import RegionStore
from corrobit.errors import UnavailableError

_POLL_SECONDS = 0.04
_LOOK_SECONDS = 0.25
_REST_PER_SECOND_SPENT = 30
_PATIENCE_SECONDS = 10
# Nodes wait while a region has this much still to read, so that a flood cannot leave it behind.
_MOST_UNREAD_CHANGES = 200_000


class _Commit(NamedTuple):
    position: int
    time: float
    changes: int


class Oversight:
    def __init__(self, recorder: Recorder, store: RegionStore):
        self._recorder, self._engine, self._store = recorder, recorder.engine, store
        self.holders: dict[str, str] = {}
        """The replica that holds each region, if one does."""
        self._reached: dict[str, int] = {}
        self._rest_until = 0.0
        self._unread: deque[_Commit] = deque()
        recorder.listeners.append(self._committed)

    def behind(self, region: str) -> float:
        """For how many seconds the oldest entry that a region has not dealt with has waited."""
        waiting = (it.time for it in self._unread if it.position > self._position_of(region))
        return (now := time.monotonic()) - next(waiting, now)

    async def until_read(self, scope: str) -> None:
        """Wait until all that is stored now has had its effect on a scope, here too."""
        position, federation = self._recorder.position, self._engine.federation
        if not self._engine.heard or scope not in federation.scopes:
            return
        region, deadline = federation.regions.of(scope), time.monotonic() + _PATIENCE_SECONDS
        while region in self._engine.heard and self._position_of(region) < position:
            if time.monotonic() > deadline:
                cause = "is behind" if region in self.holders else "has no replica"
                raise UnavailableError(
                    f"That is recorded, but the region {region} {cause}, and it takes effect "
                    "only when that has passed. See `corrobit status`."
                )
            await asyncio.sleep(_POLL_SECONDS)
        await self._recorder.stored()

    async def listen(self) -> None:
        while True:
            if self._engine.heard:
                with contextlib.suppress(UnavailableError):  # The recorder reports it.
                    await self._take_news()
            self._set_the_pace()
            await asyncio.sleep(_POLL_SECONDS if self._engine.heard else _LOOK_SECONDS)

    async def look(self) -> None:
        """Keep `holders` and the engine's survey fresh."""
        parts: dict[tuple[str, str], tuple[str, Any]] = {}
        survey = Survey()
        while True:
            if self._engine.heard:
                with contextlib.suppress(UnavailableError):
                    if fresh := await asyncio.to_thread(self._look, parts):
                        survey = fresh
                if self._engine.heard:
                    self._engine.state.survey = survey
            await asyncio.sleep(_LOOK_SECONDS)

    async def _take_news(self) -> None:
        recorder, store = self._recorder, self._store
        # In this order, all news up to the progress are among those read.
        progress, news = await asyncio.to_thread(lambda: (store.progress(), store.news()))
        for region, position, its in news:
            recorder.relay(entries.Relayed(recorder.now(), region, position, its))
            await asyncio.sleep(0)  # A storm's news take seconds.
        self._reached = {region: it.position for region, it in progress.items()}
        dues = [it.due for it in progress.values() if it.due is not None]
        if any(self._engine.state.now < due <= recorder.now() for due in dues):
            recorder.tell(entries.Entry(recorder.now()))
        if news:
            await recorder.stored()

    def _look(self, parts: dict[tuple[str, str], tuple[str, Any]]) -> Survey | None:
        """The survey, if it has changed. `parts` keeps each with its digest."""
        self.holders = {
            name.removeprefix(REGION): json.loads(it.contact)["name"]
            for name, it in self._store.leases().items()
            if name.startswith(REGION) and it.contact
        }
        if time.monotonic() < self._rest_until:
            return None
        digests, began = self._store.digests(), time.thread_time()
        if digests == {key: digest for key, (digest, _) in parts.items()}:
            return None
        fresh = {
            key: parts[key] if parts.get(key, ("",))[0] == it else (it, self._store.survey(*key))
            for key, it in digests.items()
        }
        parts.clear()
        parts.update(fresh)
        sights, alarms = (
            [value for (_, part), (_, value) in parts.items() if part == wanted and value]
            for wanted in ("sight", "alarms")
        )
        survey = Survey.of(sights, alarms)
        self._rest_until = time.monotonic() + (time.thread_time() - began) * _REST_PER_SECOND_SPENT
        return survey

    def _position_of(self, region: str) -> int:
        return max(self._reached.get(region, 0), self._engine.heard.get(region, 0))

    def _committed(self, _: Effects) -> None:
        recorder = self._recorder
        if self._engine.heard:
            self._unread.append(_Commit(recorder.position, time.monotonic(), recorder.changes))
            self._set_the_pace()

    def _set_the_pace(self) -> None:
        recorder, unread = self._recorder, self._unread
        slowest = min(map(self._position_of, self._engine.heard), default=recorder.position)
        while unread and unread[0].position <= slowest:
            unread.popleft()
        if unread and recorder.changes - unread[0].changes > _MOST_UNREAD_CHANGES:
            recorder.regions_keep_up.clear()
        else:
            recorder.regions_keep_up.set()
