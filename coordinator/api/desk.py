"""What an operator can ask and do. An action returns only once it is on disk."""

import asyncio
import secrets
from collections.abc import Iterator

from pydantic import BaseModel, Field

from coordinator.api import explaining, failures, listing, network, status, vendors
from coordinator.api.areas import Areas
from coordinator.api.atlas import SMALLEST_WINDOW, Atlas, Window
from coordinator.api.failures import Failures
from coordinator.api.keeping import PerVersion, Rationed
from coordinator.api.listing import Filter, Listing
from coordinator.api.network import Network
from coordinator.api.status import silence_view
from coordinator.api.views import (
    Explanation,
    Label,
    Listed,
    RegionStatus,
    Reloaded,
    Silence,
    Status,
)
from coordinator.engine import Summary, entries
from coordinator.engine.summary import summarise
from coordinator.service.coordinator import Coordinator
from coordinator.store.archive import Search
from coordinator.teaching import patterns
from coordinator.teaching.lessons import Lesson
from coordinator.teaching.patterns import Pattern
from coordinator.teaching.preview import Preview
from coordinator.teaching.teacher import Teacher
from coordinator.teaching.versions import Version
from corrobit.errors import InputError, NotFoundError, UnavailableError
from corrobit.text import require
from corrobit.times import parse_time

MAX_SILENCES = 10_000
_SHORTEST_PREFIX = 4
_PATTERNS_GROUPED = 1000


class Viewpoint(BaseModel):
    scope: str = Field(default="", max_length=200, description="A scope, or part of an id.")
    x: float = Field(default=0.5, ge=-1, le=2)
    y: float = Field(default=0.5, ge=-1, le=2)
    size: float | None = Field(default=None, ge=SMALLEST_WINDOW, le=1)


class Desk:
    def __init__(self, coordinator: Coordinator):
        self._coordinator = coordinator
        self._engine, self._recorder = coordinator.engine, coordinator.recorder
        self._archive = coordinator.archive
        self.teacher = Teacher(coordinator)
        self.areas = Areas(coordinator)
        self._atlas = PerVersion(lambda federation: Atlas(federation.scopes))
        self._failures = PerVersion(failures.failures)
        self.trust = Rationed(lambda: vendors.trust(self._engine.state, self._recorder.now()))

    def status(self) -> Status:
        return status.status(self._coordinator)

    def regions(self) -> list[RegionStatus]:
        return status.regions(self._coordinator)

    async def incidents(
        self, scope: str | None = None, failure: str | None = None, ended: int = 0
    ) -> list[Listed]:
        """The open incidents by priority, then the `ended` latest ones that are over."""
        self._check_names(scope, failure)
        federation = self._engine.federation
        listed: list[Listed] = [
            {**summarise(incident, federation), "rank": rank}
            for rank, incident in enumerate(listing.ranked(self._engine.state), 1)
            if scope in (None, incident.scope) and failure in (None, incident.failure)
        ]
        if ended:
            shown = {incident["id"] for incident in listed}
            past = await asyncio.to_thread(self._archive.ended, scope, failure, ended)
            listed += [{**it, "rank": None} for it in past if it["id"] not in shown]
        return listed

    async def listing(self, wanted: Filter) -> Listing:
        state = self._engine.state
        if wanted.show == "ended":
            return await asyncio.to_thread(
                listing.ended_page, self._archive, state.federation, wanted
            )
        return listing.open_page(state, wanted)

    def export(self, wanted: Filter) -> Iterator[str]:
        """CSV, to be read off the event loop."""
        state = self._engine.state
        if wanted.show == "ended":
            found = self._archive.search(wanted.search(state.federation))
        else:
            found = iter(
                [summarise(it, state.federation) for it in listing.matching(state, wanted)]
            )
        return listing.as_csv(found, self._archive)

    async def explain(self, prefix: str) -> Explanation:
        found = await self._find(prefix)
        id, queues = found["id"], self._coordinator.courier.queues
        history = await asyncio.to_thread(explaining.history_of, id, self._archive)
        told = await asyncio.to_thread(explaining.told_of, id, self._archive, queues)
        return explaining.explain(found, self._engine.state, history, told)

    async def network(self, viewpoint: Viewpoint) -> Network:
        areas = await self.areas()
        state, find = self._engine.state, viewpoint.scope.strip()
        atlas = await self._atlas.of(state.federation)
        window = Window(viewpoint.x, viewpoint.y, viewpoint.size or 1)
        if viewpoint.size is None and find in state.federation.scopes:
            window = atlas.around(find)
        return network.network(state, atlas, window, atlas.sheet(window), find, areas)

    async def failures(self) -> Failures:
        return await self._failures.of(self._engine.federation)

    async def patterns(self) -> list[Pattern]:
        return [pattern for pattern, _ in await self._groups()]

    async def example(self, prefix: str) -> tuple[Summary, Pattern | None]:
        """An incident to teach from, and the group that it belongs to."""
        found = await self._find(prefix)
        return found, next((it for it, ids in await self._groups() if found["id"] in ids), None)

    async def preview(self, lesson: Lesson, over: float) -> Preview:
        return await self.teacher.preview(*await self._complete(lesson), over)

    async def teach(self, lesson: Lesson, by: str) -> Version:
        """The example is also labelled with its new name."""
        lesson, example = await self._complete(lesson)
        version = await self.teacher.teach(lesson, example, by)
        await self.label(example["id"], lesson.name, False, by, "taught from this example")
        return version

    async def label(
        self, prefix: str, failure: str | None, false_alarm: bool, by: str, text: str
    ) -> Label:
        found = await self._find(prefix)
        if false_alarm and failure:
            raise InputError("It was either a failure or a false alarm. Give one of the two.")
        if not false_alarm and not (failure := failure or found["failure"]):
            raise InputError("An unknown pattern has no name to confirm. Say what it was.")
        self._check_names(None, failure)
        verdict = "right" if failure == found["failure"] else "really"
        said = f"{verdict}: {failure}" if failure else "nothing was wrong"
        entry = entries.Labelled(
            self._recorder.now(),
            found["id"],
            by,
            f"{said} ({text})" if text else said,
            scope=found["scope"],
            start=parse_time(found["opened"]),
            end=parse_time(found["resolved"]) if found["resolved"] else None,
            failure=failure,
        )
        await self._record(entry)
        return {"incident": found["id"], "scope": found["scope"], "failure": failure}

    async def act(
        self, action: type[entries.IncidentEntry], prefix: str, by: str, text: str
    ) -> Summary:
        """Acknowledge, comment on or resolve an incident."""
        found = await self._find(prefix)
        live = self._engine.state.board.by_id.get(found["id"])
        if action is entries.Commented:
            if not text.strip():
                raise InputError("The comment is empty. Write something.")
        elif live is None or not (live.is_open or (action is entries.Acknowledged and live.told)):
            raise InputError(f"Incident {found['id']} has ended already. You can still comment.")
        await self._record(action(self._recorder.now(), found["id"], by, text))
        if action is not entries.Commented:
            await self._coordinator.oversight.until_read(found["scope"])
        return await self._find(found["id"])

    async def silence(
        self,
        scope: str | None,
        failure: str | None,
        start: float | None,
        end: float | None,
        duration: float | None,
        by: str,
        text: str,
    ) -> Silence:
        if scope is None and failure is None:
            raise InputError("A silence needs a scope, a failure or both.")
        if (end is None) == (duration is None):
            raise InputError("A silence needs either a duration or an end.")
        self._check_names(scope, failure)
        now = self._recorder.now()
        start = now if start is None else start
        end = start + (duration or 0) if end is None else end
        if not max(start, now) < end < now + 366 * 86400:
            raise InputError("A silence must end after it starts, in the future and within a year.")
        if start < now - 366 * 86400:
            raise InputError("A silence cannot start over a year ago. Check the year of its start.")
        if len(self._engine.state.silences) >= MAX_SILENCES:
            raise InputError(f"There are {MAX_SILENCES:,} silences, the limit. Lift some.")
        entry = entries.Silenced(now, secrets.token_hex(4), scope, failure, start, end, by, text)
        await self._record(entry)
        return silence_view(entry)

    async def unsilence(self, id: str, by: str) -> Silence:
        silences = self._engine.state.silences
        require("silence", id, silences)
        lifted = silence_view(silences[id])
        await self._record(entries.Unsilenced(self._recorder.now(), id, by))
        return lifted

    async def forget(self, vendor: str, number: int, by: str) -> None:
        """Drop a node that is gone for good, with its bits and the page about its silence."""
        nodes = self._engine.state.intake.nodes
        require("node", f"{vendor}/{number}", [node.name for node in nodes.values()])
        if self._coordinator.nodes.is_connected((vendor, number)):
            raise InputError(f"Node {vendor}/{number} is connected. Stop it first.")
        await self._record(entries.Forgotten(self._recorder.now(), vendor, number, by))

    async def test_page(self, by: str) -> dict[str, str | None]:
        if not self._coordinator.courier.receivers:
            raise InputError("There is no receiver. Add one under `delivery:` and reload.")
        return await self._coordinator.courier.test(by)

    async def reload(self, by: str) -> Reloaded:
        before = self._engine.federation
        await self._coordinator.reload(by)
        changed = self._engine.federation is not before
        changes = (await self.teacher.versions())[0]["changes"] if changed else []
        return {"changes": changes, "kept": self._coordinator.kept}

    async def _groups(self) -> list[tuple[Pattern, set[str]]]:
        """The latest unknown patterns, open or not, but for those that a failure took over."""
        past = self._archive.search(Search(unknown=True), _PATTERNS_GROUPED)
        found = {it["id"]: it for it in await asyncio.to_thread(list, past)}
        state = self._engine.state
        unknown = [it for it in state.board if it.is_open and not it.failure]
        found |= {it.id: summarise(it, state.federation) for it in unknown[-_PATTERNS_GROUPED:]}
        standing = [it for it in found.values() if it["outcome"] != "retracted"]
        return await asyncio.to_thread(patterns.group, standing, state.federation)

    async def _complete(self, lesson: Lesson) -> tuple[Lesson, Summary]:
        example, pattern = await self.example(lesson.incident)
        if lesson.present is None:
            lesson = lesson.model_copy(update={"present": patterns.usual_bits(example, pattern)})
        return lesson, example

    async def _find(self, prefix: str) -> Summary:
        """The incident whose id starts so."""
        prefix = prefix.strip().lower()
        if len(prefix) < _SHORTEST_PREFIX:
            raise InputError(f"Give at least {_SHORTEST_PREFIX} characters of the incident's id.")
        state = self._engine.state
        if prefix in state.board.by_id:
            return summarise(state.board.by_id[prefix], state.federation)
        found = await asyncio.to_thread(self._archive.starting_with, prefix)
        if not found:
            raise NotFoundError(
                f'There is no incident "{prefix}". `corrobit incidents` lists them.'
            )
        if len(found) > 1:
            raise InputError(f'Several incidents start with "{prefix}". Give more of the id.')
        return found[0]

    async def _record(self, entry: entries.Entry) -> None:
        if self._recorder.failure:
            raise UnavailableError(f"Nothing can be recorded now: {self._recorder.failure}")
        self._recorder.tell(entry)
        await self._recorder.stored()

    def _check_names(self, scope: str | None, failure: str | None) -> None:
        federation = self._engine.federation
        if scope is not None:
            require("scope", scope, federation.scopes)
        if failure is not None:
            require("failure", failure, federation.failures)
