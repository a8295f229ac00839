"""The private lines and readings behind a vendor's bits."""

from collections.abc import Iterable
from dataclasses import dataclass

from vendor_node.board import ScopeBits
from vendor_node.tracks import Cause, Track

MAX_EVIDENCE = 100


@dataclass(frozen=True, slots=True)
class Evidence:
    """A line or reading that raised a detector. `bit` is None for a private one."""

    bit: int | None
    detector: str
    device: str
    component: str
    time: float
    text: str

    @classmethod
    def of(cls, cause: Cause) -> "Evidence":
        watch, level, place, time, text = cause
        words = text if isinstance(text, str) else text.decode(errors="replace").strip()
        bit = watch.detector.outputs()[level - 1]
        return cls(bit, watch.name, place.device, place.component, time, words)


def evidence_at(scope: ScopeBits, tracks: Iterable[Track]) -> list[Evidence]:
    """What is behind the 1s at a scope and what last raised any there, oldest first."""
    standing = (it.cause for it in tracks if it.level and it.cause and scope in it.place.scopes)
    found = dict.fromkeys(map(Evidence.of, [*scope.evidence, *standing]))
    return sorted(found, key=lambda it: (it.time, it.detector))[-MAX_EVIDENCE:]
