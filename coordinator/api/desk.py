"""What an operator can ask and do. An action returns only once it is on disk."""

import asyncio
import secrets
from collections.abc import Collection

from coordinator.api.status import silence_view
from coordinator.api.views import Explanation, Listed, Silence
from coordinator.engine import Incident, Summary, entries
from coordinator.engine.broadcast import standing
from coordinator.engine.summary import summarise
from coordinator.service.coordinator import Coordinator
from corrobit.errors import InputError, UnavailableError
from corrobit.text import suggest
from corrobit.times import format_time

MAX_SILENCES = 10_000
_SHORTEST_PREFIX = 4


class NotFoundError(InputError):
    pass


class Desk:
    def __init__(self, coordinator: Coordinator):
        self._coordinator = coordinator
        self._engine, self._recorder = coordinator.engine, coordinator.recorder
        self._archive = coordinator.archive

    async def incidents(
        self, scope: str | None = None, failure: str | None = None, ended: int = 0
    ) -> list[Listed]:
        """The open incidents by priority, then the `ended` latest ones that are over."""
        self._check_names(scope, failure)
        federation = self._engine.federation
        listed: list[Listed] = [
            {**summarise(incident, federation), "rank": rank}
            for rank, incident in enumerate(self._ranked(), 1)
            if scope in (None, incident.scope) and failure in (None, incident.failure)
        ]
        if ended:
            shown = {incident["id"] for incident in listed}
            past = await asyncio.to_thread(self._archive.ended, scope, failure, ended)
            listed += [{**it, "rank": None} for it in past if it["id"] not in shown]
        return listed

    async def explain(self, prefix: str) -> Explanation:
        found = await self._find(prefix)
        id, state = found["id"], self._engine.state
        ranked = self._ranked()
        failure = state.federation.failures.get(found["failure"] or "")
        explanation: Explanation = {
            "incident": {
                **found,
                "rank": next((n for n, it in enumerate(ranked, 1) if it.id == id), None),
            },
            "weight": state.weights.get(found["failure"] or ""),
            "bits_now": self._bits_now(found),
            "runbook": failure.runbook if failure else None,
            "symptoms": [summarise(it, state.federation) for it in ranked if it.cause == id],
            "history": [],
            "told": [],
        }
        for _, time, kind, text, by in await asyncio.to_thread(self._archive.events, id):
            explanation["history"].append(
                {"time": format_time(time), "kind": kind, "text": text, "by": by}
            )
        for it in await asyncio.to_thread(self._archive.deliveries, id):
            queue = self._coordinator.courier.queues.get(it.receiver)
            explanation["told"].append(
                {
                    "receiver": it.receiver,
                    "kind": it.notice.kind,
                    "queued": format_time(it.notice.time),
                    "delivered": format_time(it.finished) if it.finished and not it.error else None,
                    "error": it.error if it.finished or queue is None else queue.error,
                }
            )
        return explanation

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
        if len(self._engine.state.silences) >= MAX_SILENCES:
            raise InputError(f"There are {MAX_SILENCES:,} silences, the limit. Lift some.")
        entry = entries.Silenced(now, secrets.token_hex(4), scope, failure, start, end, by, text)
        await self._record(entry)
        return silence_view(entry)

    async def unsilence(self, id: str, by: str) -> Silence:
        silences = self._engine.state.silences
        _check_name("silence", id, silences)
        lifted = silence_view(silences[id])
        await self._record(entries.Unsilenced(self._recorder.now(), id, by))
        return lifted

    async def forget(self, vendor: str, number: int, by: str) -> None:
        """Drop a node that is gone for good, with its bits and the page about its silence."""
        nodes = self._engine.state.intake.nodes
        _check_name("node", f"{vendor}/{number}", [node.name for node in nodes.values()])
        if (vendor, number) in self._coordinator.nodes.sessions:
            raise InputError(f"Node {vendor}/{number} is connected. Stop it first.")
        await self._record(entries.Forgotten(self._recorder.now(), vendor, number, by))

    def _ranked(self) -> list[Incident]:
        state = self._engine.state
        open_ones = (incident for incident in state.board if incident.is_open)
        return sorted(open_ones, key=lambda incident: standing(incident, state.weights))

    def _bits_now(self, incident: Summary) -> dict[str, str]:
        state = self._engine.state
        scope, positions = (
            state.intake.scopes.get(incident["scope"]),
            state.federation.layout.positions,
        )
        evidence = incident["evidence"]
        values = {}
        for name in [*incident["signature"], *evidence["seen"], *evidence["unexplained"]]:
            position = positions.get(name)
            if scope and position is not None and scope.known >> position & 1:
                values[name] = str(scope.ones >> position & 1)
            else:
                values[name] = "unknown"
        return values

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
            _check_name("scope", scope, federation.scopes)
        if failure is not None:
            _check_name("failure", failure, federation.failures)


def _check_name(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise NotFoundError(f'There is no {what} "{name}". {suggest(name, known)}')
