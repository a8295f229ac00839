"""Root cause: which incident explains another."""

import functools
from collections.abc import Iterable

from coordinator.engine.board import Board
from coordinator.engine.incident import Incident
from coordinator.federation import Federation


class Causes:
    def __init__(self, federation: Federation, board: Board):
        self._failures = federation.failures
        self._settings = federation.settings
        self._board = board
        self._causing = {name for it in self._failures.values() for name in it.explained_by}
        self.upstream = functools.lru_cache(2**17)(federation.scopes.upstream)
        # For each scope, the incidents that one there might explain. So a cause costs as much as
        # its symptoms, however many healthy scopes depend on it.
        self._watching: dict[str, dict[Incident, None]] = {}

    def watch(self, incident: Incident) -> None:
        if self._explained_by(incident):
            for scope in self.upstream(incident.scope):
                self._watching.setdefault(scope, {})[incident] = None

    def unwatch(self, incident: Incident) -> None:
        if incident in self._watching.get(incident.scope, ()):
            for scope in self.upstream(incident.scope):
                del self._watching[scope][incident]
                if not self._watching[scope]:
                    del self._watching[scope]

    def affected_by(self, incident: Incident) -> Iterable[Incident]:
        """The incidents whose cause may change when this one does."""
        if self._causing.isdisjoint(incident.names):
            return ()
        return self._watching.get(incident.scope, ())

    def update(self, symptom: Incident, now: float) -> None:
        """Set an incident's cause, and until when that excuses it from paging."""
        names = self._explained_by(symptom)
        candidates = self._candidates(symptom, names)
        if candidates and (spell := symptom.backdated(self._settings)):
            candidates = [it for it in candidates if self._stood_throughout(it, *spell)]
            if symptom.cause and all(it.id != symptom.cause for it in candidates):
                symptom.cause, symptom.excused_until = None, 0
        if cause := next((it for it in candidates if it.is_open and it.failure in names), None):
            symptom.cause, symptom.excused_until = cause.id, None
            return
        if symptom.excused_until is None:
            symptom.excused_until = 0
        for cause in candidates:
            ends = [time for name, time in cause.former.items() if name in names]
            ends += [cause.ended or 0] if cause.failure in names else []
            until = max(ends) + self._settings.recovery
            may_excuse = not symptom.settled or cause.id == symptom.cause
            if may_excuse and until > max(now, symptom.excused_until):
                symptom.cause, symptom.excused_until = cause.id, until
        if symptom.is_open and now >= symptom.excused_until:
            symptom.cause = None

    def _candidates(self, symptom: Incident, names: frozenset[str]) -> list[Incident]:
        return [
            incident
            for scope in (self.upstream(symptom.scope) if names else ())
            for incident in self._board.at(scope)
            if not names.isdisjoint(incident.names)
            and not incident.is_withdrawn
            and not self._leads_to(incident, symptom)
        ]

    def _stood_throughout(self, cause: Incident, start: float, end: float) -> bool:
        """By event time: in a backlog, what arrives together may lie hours apart."""
        outlived = cause.resolved is not None and cause.resolved + self._settings.recovery < end
        return cause.opened <= start + self._settings.skew and not outlived

    def _explained_by(self, incident: Incident) -> frozenset[str]:
        failure = self._failures.get(incident.failure or "")
        return failure.explained_by if failure else frozenset()

    def _leads_to(self, cause: Incident | None, symptom: Incident) -> bool:
        """Two failures at one scope may each list the other. One of them must still page."""
        while cause is not None and cause.scope == symptom.scope:
            if cause is symptom:
                return True
            cause = self._board.by_id.get(cause.cause or "")
        return False
