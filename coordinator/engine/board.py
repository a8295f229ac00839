"""The incidents that still matter: the open ones, and those that may yet return or page."""

import hashlib
import itertools
from collections.abc import Iterator

from coordinator.engine.incident import Incident


class Board:
    def __init__(self, secret: bytes):
        self.by_id: dict[str, Incident] = {}
        self.by_scope: dict[str, list[Incident]] = {}
        self.touched: dict[Incident, None] = {}
        """An ordered set of the incidents that changed since they were last published."""
        self._secret = secret

    def new(self, scope: str, now: float) -> Incident:
        """Ids come from a keyed hash: random to a vendor, yet the same when the journal replays.

        They depend on no other scope, so every region that keeps this one draws the same.
        """
        seeds = (f"{number} {scope} {now:.9f}".encode() for number in itertools.count())
        ids = (hashlib.blake2s(seed, key=self._secret).hexdigest()[:16] for seed in seeds)
        self.add(incident := Incident(next(id for id in ids if id not in self.by_id), scope))
        return incident

    def add(self, incident: Incident) -> None:
        self.by_id[incident.id] = incident
        self.by_scope.setdefault(incident.scope, []).append(incident)

    def remove(self, incident: Incident) -> None:
        del self.by_id[incident.id]
        self.by_scope[incident.scope].remove(incident)
        if not self.by_scope[incident.scope]:
            del self.by_scope[incident.scope]

    def at(self, scope: str) -> list[Incident]:
        """Oldest first."""
        return self.by_scope.get(scope, [])

    def touch(self, incident: Incident) -> None:
        self.touched[incident] = None

    def __iter__(self) -> Iterator[Incident]:
        return iter(self.by_id.values())
