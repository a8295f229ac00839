"""Silences: the windows in which a scope or a failure pages nobody."""

import dataclasses
import math
from collections.abc import Iterable

from coordinator.engine.causes import Causes
from coordinator.engine.entries import Silenced
from coordinator.engine.incident import Incident

_REMEMBERED_FOR = 86_400


class Silences:
    def __init__(self, causes: Causes, standing: dict[str, Silenced]):
        self._causes = causes
        self._standing = standing
        self.past: list[Silenced] = []
        """Those that ended lately: a node that was away may yet report what happened in them."""

    def next_edge(self, now: float) -> float:
        """When one next starts or ends."""
        edges = (it.start if it.start > now else it.end for it in self._standing.values())
        return min(edges, default=math.inf)

    def turn(self, now: float) -> list[Silenced]:
        """Put away those that are over. Returns them, and those that start now."""
        over = [it.id for it in self._standing.values() if it.end <= now]
        ended = [silence for id in over for silence in self.end(id, now)]
        return ended + [it for it in self._standing.values() if it.start == now]

    def end(self, id: str, now: float) -> list[Silenced]:
        """Returns the silence, if there was one."""
        if (silence := self._standing.pop(id, None)) is None:
            return []
        self.past = [it for it in self.past if it.end > now - _REMEMBERED_FOR]
        self.past.append(dataclasses.replace(silence, end=min(silence.end, now)))
        return [silence]

    def hold_now(self, incident: Incident, now: float) -> bool:
        current = (it for it in self._standing.values() if it.start <= now < it.end)
        return self.cover(current, incident)

    def held_throughout(self, incident: Incident, start: float, end: float) -> bool:
        every = (*self._standing.values(), *self.past)
        return self.cover((it for it in every if it.start <= start and end <= it.end), incident)

    def cover(self, silences: Iterable[Silenced], incident: Incident) -> bool:
        """Whether any of them is about this incident, whatever the time."""
        return any(
            it.failure in (None, incident.failure)
            and (it.scope is None or it.scope in self._causes.upstream(incident.scope))
            for it in silences
        )
