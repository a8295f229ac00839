"""One region's share of the engine. It reads the whole journal, and minds its own scopes."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_jsonable_python

from coordinator.classifier.namer import Namer
from coordinator.engine import checkpoint, entries
from coordinator.engine.checkpoint import Record
from coordinator.engine.engine import Engine
from coordinator.engine.incident import Incident
from coordinator.engine.intake import SetAside
from coordinator.federation import Federation, Scopes
from corrobit.v1 import federation_pb2 as pb


class Region(Engine):
    """Its incidents and pages are those that one engine over all scopes would give.

    An incident at a scope of another region, kept here as a possible cause, gets the very id and
    course that it has there. Nothing is said of it: its own region does that.
    """

    def __init__(self, name: str, namer: Namer, secret: bytes, records: Iterable[Record]):
        whole = namer.federation
        self.own = frozenset(whole.regions.members[name])
        self._kept = frozenset(kept := whole.regions.kept_by(name))
        self._news = entries.News([], [], [])
        part = Federation(whole.settings, Scopes(whole.scopes[id] for id in kept))
        super().__init__(part, namer, secret, records)

    def news(self) -> entries.News | None:
        """What has become of its own incidents since the last call, if anything."""
        self.take()
        news, self._news = self._news, entries.News([], [], [])
        return news if news.steps else None

    def _hear(self, entry: entries.NodeEntry) -> set[SetAside]:
        if isinstance(entry, entries.Reported):
            entry = dataclasses.replace(entry, batch=self._kept_of(entry.batch))
        return super()._hear(entry)

    def _kept_of(self, batch: pb.Batch) -> pb.Batch:
        scopes = batch.scopes[:]
        if all(wanted := list(map(self._kept.__contains__, scopes))):
            return batch
        return pb.Batch(
            sequence=batch.sequence,
            scopes=list(itertools.compress(scopes, wanted)),
            bits=list(itertools.compress(batch.bits[:], wanted)),
            values=list(itertools.compress(batch.values[:], wanted)),
            times=list(itertools.compress(batch.times[:], wanted)),
            snapshot=batch.snapshot,
            revisions=batch.revisions,
        )

    def _announce(self, changed: Iterable[Incident], by: str | None) -> None:
        self.take()  # The hub speaks of nodes and of what operators did.
        layout, board = self.federation.layout, self.state.board
        changes: list[tuple[dict[str, Any], bool]] = []
        for incident in changed:
            self._review(incident)
            effects = self.take()
            if incident.scope in self.own:
                self._news.events.extend(effects.events)
                self._news.notices.extend(effects.notices)
                fields = to_jsonable_python(checkpoint.save_incident(incident, layout))
                changes.append((fields, incident.id in board.by_id))
        if changes:
            self._news.steps.append((by, changes))
