"""What the engine asks of the world. The caller stores these, and only then acts on them."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from coordinator.engine.incident import Incident
from coordinator.federation import Federation
from corrobit.bits import Result


class Event(NamedTuple):
    """A line of an incident's history."""

    incident: str
    time: float
    kind: str
    text: str = ""
    by: str | None = None


NoticeKind = Literal["page", "update", "resolve"]


class Notice(NamedTuple):
    """A message for the pager. Only a `page` should wake anyone."""

    key: str
    """The same on every retry and after a restart."""
    kind: NoticeKind
    topic: Literal["incident", "node", "test"]
    subject: str
    """The same for every notice about one incident, or about one spell of a node's silence."""
    time: float
    severity: str
    """The highest that the subject has paged with."""
    title: str
    details: dict[str, Any]
    replaces: str | None = None
    """The severity of the earlier page, when this one is a rise."""


@dataclass(slots=True)
class Effects:
    incidents: dict[str, tuple[Incident, Federation]] = field(default_factory=dict)
    """Those that changed, by id. Each with the version whose layout its bits are in."""
    events: list[Event] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    results: list[tuple[str, Result]] = field(default_factory=list)
    """Each with the vendor that gets it."""
