"""What the API answers. Times are ISO 8601."""

from typing import Literal

from typing_extensions import TypedDict

from coordinator.engine import Summary


class Listed(Summary):
    rank: int | None
    """Its place among the open incidents, 1 first. None once it has ended."""


class HistoryLine(TypedDict):
    time: str
    kind: str
    text: str
    by: str | None


class Told(TypedDict):
    receiver: str
    kind: str
    queued: str
    delivered: str | None
    error: str | None


class Explanation(TypedDict):
    incident: Listed
    weight: float | None
    """Its failure's priority, by which open incidents are ranked."""
    bits_now: dict[str, str]
    """`1`, `0` or `unknown`, for each bit that the evidence mentions."""
    runbook: str | None
    symptoms: list[Summary]
    history: list[HistoryLine]
    told: list[Told]


class Silence(TypedDict):
    id: str
    scope: str | None
    failure: str | None
    start: str
    end: str
    by: str
    comment: str


class NodeStatus(TypedDict):
    vendor: str
    node: int | None
    state: Literal["connected", "away", "silent", "never seen"]
    scopes: int
    last_contact: str | None
    clock_behind: float | None
    certificate_expires: str | None
    set_aside: list[str]


class ReceiverStatus(TypedDict):
    name: str
    waiting: int
    error: str | None


class Status(TypedDict):
    federation: str
    started: str
    store_error: str | None
    scopes: int
    open_incidents: int
    unknown_patterns: int
    nodes: list[NodeStatus]
    receivers: list[ReceiverStatus]
    silences: list[Silence]
