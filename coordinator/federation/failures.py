"""Failures and their signatures, with bits resolved to positions in the joined vector."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from corrobit.bits import mask_of

Audience = Literal["all", "involved"] | tuple[str, ...]


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    MINOR = "minor"
    MAJOR = "major"
    CRITICAL = "critical"

    @property
    def level(self) -> int:
        """0 for the mildest."""
        return _LEVELS[self]


_LEVELS = {severity: level for level, severity in enumerate(Severity)}


@dataclass(frozen=True, slots=True, eq=False)
class Signature:
    """Bits that a failure sets, and bits that rule it out."""

    index: int
    """Its place in `Federation.signatures`."""
    failure: str
    sequence: tuple[int, ...]
    """The positions of `present`, in the order written."""
    present: int
    absent: int
    within: float | None
    ordered: bool


@dataclass(frozen=True, slots=True, eq=False)
class Failure:
    name: str
    id: int
    kind: str | None
    severity: Severity
    signatures: tuple[Signature, ...]
    explained_by: frozenset[str]
    warns_of: frozenset[str]
    page: bool
    audience: Audience
    runbook: str | None

    @property
    def bits(self) -> int:
        """Every bit that it can set."""
        return mask_of(position for it in self.signatures for position in it.sequence)

    def occurs_at(self, kind: str | None) -> bool:
        """Whether it can be named at a scope of this kind. No kind, on either side, fits any."""
        return self.kind is None or kind is None or self.kind == kind
