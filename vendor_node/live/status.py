"""What a running node says about itself, to `corrobit-node status` and to Prometheus."""

from typing import Any, TypedDict


class LinkStatus(TypedDict):
    coordinator: str | None
    """None while there is no link, and then `problem` says why."""
    problem: str | None
    streams: int
    sent_bytes: int
    changes: int
    results: int
    refusals: int
    refused: list[str]


class SpoolStatus(TypedDict):
    batches: int
    bytes: int
    limit: int
    dropped_changes: int


class SourceStatus(TypedDict):
    name: str
    up: bool
    problem: str | None
    received: int
    lost: dict[str, int]
    devices_down: dict[str, str]


class AdviceStatus(TypedDict):
    problem: str | None
    missed: int
    """Results that went on without the advice that was sought."""


class Missing(TypedDict):
    """Something that was heard of and that the inventory lacks."""

    device: str
    component: str
    count: int


class Starved(TypedDict):
    """A detector, a metric of its that has not come since the start, and the bits that wait."""

    detector: str
    bits: list[int]
    metric: str


class Health(TypedDict):
    """What costs the same however large the node is, so that it may be asked for often."""

    vendor: str
    node: int
    pid: int
    started: str
    metrics: str | None
    reloads: int
    reload_error: str | None
    link: LinkStatus
    spool: SpoolStatus
    sources: list[SourceStatus]
    counters: dict[str, int]
    actions: dict[str, int]
    advice: AdviceStatus
    open_incidents: int


class Status(Health):
    missing: list[Missing]
    starved: list[Starved]
    ones: dict[str, list[int]]
    """The bits at 1, by scope."""
    incidents: list[dict[str, Any]]
