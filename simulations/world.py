"""A coordinator on a virtual clock: the real engine, with no socket, certificate or database."""

import math
from collections.abc import Callable, Sequence

from pydantic_core import from_json, to_json

from coordinator.classifier.namer import Namer
from coordinator.engine import Engine, Event, Incident, Notice, Summary, entries
from coordinator.engine.intake import SetAside
from coordinator.engine.summary import summarise
from coordinator.federation import Federation
from corrobit import wire
from corrobit.bits import Change, Result

_EPOCH = 1


class World:
    """Keeps all that the engine gives out. The same story always gives the same incident ids."""

    def __init__(self, federation: Federation, namer: Namer | None = None):
        self.engine = Engine(federation, namer or Namer.for_federation(federation))
        self.events: list[Event] = []
        self.notices: list[Notice] = []
        self.results: dict[str, list[Result]] = {name: [] for name in federation.layout.widths}
        self.set_aside: dict[tuple[str, SetAside], None] = {}
        """By vendor, the changes that named a scope or bit that the federation lacks."""
        self._incidents: dict[str, tuple[Incident, Federation]] = {}
        self._sequence = 0
        self.journal: Callable[[entries.Entry], None] | None = None
        """Is given each entry that the engine is told."""

    def send(self, vendor: str, changes: Sequence[Change], now: float, node: int = 1) -> None:
        """Changes from a vendor's node arrive, encoded as they would cross the wire."""
        if changes:
            self._sequence += 1
            batch = wire.encode_batch(self._sequence, changes)
            for change in self.tell(entries.Reported(now, vendor, node, _EPOCH, batch)):
                self.set_aside[vendor, change] = None

    def tell(self, entry: entries.Entry) -> set[SetAside]:
        if self.journal:
            self.journal(entry)
        set_aside = self.engine.apply(entry)
        self._collect()
        return set_aside

    def advance(self, now: float = math.inf) -> None:
        """Let time pass: by default, until every timer has fired."""
        self.engine.advance(now)
        self._collect()

    def restart(self) -> None:
        """Go on with a new engine that has only what a checkpoint stores."""
        state, records = self.engine.state, to_json(list(self.engine.checkpoint(whole=True)))
        self.engine = Engine(state.federation, state.namer, records=from_json(records))

    def incidents(self) -> list[Summary]:
        """Each as it stands, oldest first, but for those withdrawn before they had settled."""
        real = [pair for pair in self._incidents.values() if not pair[0].is_withdrawn]
        real.sort(key=lambda pair: (pair[0].opened, pair[0].scope))
        return [summarise(*pair) for pair in real]

    def _collect(self) -> None:
        effects = self.engine.take()
        self._incidents |= effects.incidents
        self.events += effects.events
        self.notices += effects.notices
        for vendor, result in effects.results:
            self.results.setdefault(vendor, []).append(result)
