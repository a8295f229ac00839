"""One failure at one scope, from first evidence to resolution."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from coordinator.federation import Severity
from coordinator.federation.file import FederationFile


class Outcome(StrEnum):
    """Why an incident ended."""

    CLEARED = "cleared"
    RETRACTED = "retracted"
    """Later evidence showed that its bits meant something else."""
    BY_HAND = "by hand"
    SUPERSEDED = "superseded"
    """Its clear was lost, and the next outage has an incident of its own."""
    RETIRED = "retired"
    """Its scope or its failure left the federation."""


class Shown(NamedTuple):
    """What the world last saw of an incident. Its history is the differences between these."""

    failure: str | None
    exact: bool
    outcome: str | None
    cause: str | None
    blind: bool


@dataclass(slots=True, eq=False)
class Incident:
    """`opened`, `resolved` and names ending in `_at` are event times, the rest arrival times."""

    id: str
    scope: str

    # The diagnosis.
    failure: str | None = None
    """None for an unknown pattern."""
    former: dict[str, float] = field(default_factory=dict)
    """The names that it was corrected from, and when."""
    signature: int = 0
    """Which of the failure's signatures fitted best."""
    confidence: float | None = None
    seen: int = 0
    """The bits that counted when it was last named."""
    bits: int = 0
    """The bits that have counted since it opened or reopened."""
    times: dict[str, float] = field(default_factory=dict)
    """The event time of each bit that ever counted, by name."""
    unknown: int = 0
    others: int = 0
    """With `unknown`: the rest of the vector, when the evidence was at its fullest."""
    blind: bool = False
    """Not named now, but bits that are unknown could restore it."""

    # The life cycle.
    opened: float = 0
    named_at: float = 0
    exact_at: float | None = None
    lapsed_at: float = 0
    returned_at: float = 0
    """With `lapsed_at`: the latest gap that it reopened after."""
    began: float = 0
    """When its first evidence arrived. `settle` runs from here."""
    resolved: float | None = None
    ended: float | None = None
    outcome: Outcome | None = None

    # Paging.
    settled: bool = False
    stood: bool = False
    """Whether it was a named failure when it settled."""
    cause: str | None = None
    excused_until: float | None = 0
    """It does not page before this. None while its cause is open."""
    silenced: bool = False
    acknowledged_by: str | None = None
    paged: Severity | None = None
    """The highest severity that it has paged with."""
    told: str | None = None
    """The diagnosis that the pager holds; None before the first page and after the resolve."""
    notices: int = 0
    warned_by: str | None = None
    lead_time: float | None = None

    # Broadcast and history.
    sent: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each vendor that holds an open result: the failure's id and the cursor."""
    shown: Shown | None = None

    @property
    def is_open(self) -> bool:
        return self.outcome is None

    @property
    def follows_its_bits(self) -> bool:
        """Whether evidence can still end or reopen it."""
        return self.outcome in (None, Outcome.CLEARED, Outcome.RETRACTED)

    @property
    def is_withdrawn(self) -> bool:
        """A first guess that the evidence overturned before it had settled."""
        return self.outcome is Outcome.RETRACTED and not self.stood

    @property
    def names(self) -> set[str | None]:
        """Every name that it has had."""
        return {self.failure, *self.former}

    @property
    def match(self) -> str | None:
        if self.failure is None:
            return None
        return "probable" if self.exact_at is None else "exact"

    def may_return_as(self, failure: str, signature: int) -> bool:
        """Whether it has had this name, or might have, had its bits come one at a time."""
        counted = self.bits if self.failure else 0
        return failure in self.names or (signature != counted and not signature & ~counted)

    def backdated(self, settings: FederationFile) -> tuple[float, float] | None:
        """If its last spell came out of a backlog: the event times when it was due and ended.

        A slow clock also makes evidence look old. Only a backlog arrives faster than it happened.
        """
        if self.resolved is None or self.ended is None:
            return None
        start = max(self.named_at, self.returned_at)
        if self.resolved - start <= self.ended - self.began + settings.settle + settings.skew:
            return None
        return start + settings.settle, self.resolved

    def end(self, outcome: Outcome, moment: float, now: float) -> None:
        self.outcome, self.resolved, self.ended = outcome, max(moment, self.named_at), now
        self.blind = False

    def reopen(self) -> None:
        self.outcome = self.resolved = self.ended = None
        self.bits = 0

    def rewind(self, moment: float, now: float) -> None:
        """Undo what events from `moment` on did to it. Once settled, it cannot be unmade."""
        if self.failure and not self.settled and self.named_at >= moment and not self.returned_at:
            self.end(Outcome.RETRACTED, moment, now)
            return
        if self.exact_at is not None and self.exact_at >= moment:
            self.exact_at = None
        if self.lapsed_at < moment <= self.returned_at:
            self.end(Outcome.CLEARED, self.lapsed_at, now)
        elif self.resolved is not None and self.named_at < moment <= self.resolved:
            self.outcome = self.resolved = self.ended = None
