"""The whole answer for one vector: what is named, on which bits, and what came second."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coordinator.classifier.arrays import from_masks
from coordinator.classifier.namer import Ignored, Namer, Naming
from coordinator.classifier.vectors import Vector
from coordinator.federation import Failure, Layout, Signature


@dataclass(frozen=True, slots=True)
class Match:
    """One signature held against a vector. The bits are masks in the joined layout."""

    failure: Failure
    signature: Signature
    seen: int
    missing: int
    unknown: int

    @property
    def exact(self) -> bool:
        return self.seen == self.signature.present

    def describe(self, layout: Layout) -> dict[str, Any]:
        return {
            "failure": self.failure.name,
            "id": self.failure.id,
            "seen": layout.names(self.seen),
            "missing": layout.names(self.missing),
            "unknown": layout.names(self.unknown),
        }


@dataclass(frozen=True, slots=True)
class Named:
    match: Match
    confidence: float
    priority: float


@dataclass(frozen=True, slots=True)
class Verdict:
    named: tuple[Named, ...]
    """In order of priority."""
    unexplained: int
    """The bits at 1 that no named failure saw."""
    runner_up: Match | None
    """Of the failures that are neither named nor ruled out, the one that fits best."""

    def describe(self, layout: Layout) -> dict[str, Any]:
        """The same in plain values, with bits by name."""
        return {
            "failures": [
                named.match.describe(layout)
                | {
                    "match": "exact" if named.match.exact else "probable",
                    "confidence": round(named.confidence, 4),
                    "priority": round(named.priority, 6),
                }
                for named in self.named
            ],
            "unexplained": layout.names(self.unexplained),
            "runner_up": self.runner_up.describe(layout) if self.runner_up else None,
        }


def judge(
    namer: Namer, ones: int, known: int, kind: str | None = None, ignored: Ignored = ()
) -> Verdict:
    """`Namer.name`, with the evidence."""
    return _verdict(namer, namer.name(ones, known, kind, ignored), ones, known, kind, ignored)


def judge_all(namer: Namer, vectors: Sequence[Vector]) -> list[Verdict]:
    """`judge` for many vectors, several times faster."""
    by_kind: dict[str | None, set[tuple[int, int]]] = defaultdict(set)
    for ones, known, kind, _ in vectors:
        by_kind[kind].add((ones, known))
    verdicts = {}
    for kind, distinct in by_kind.items():
        pairs = list(distinct)
        for namings, (ones, known) in zip(namer.name_all(pairs, kind), pairs, strict=True):
            verdicts[ones, known, kind] = _verdict(namer, namings, ones, known, kind, ())
    return [verdicts[vector[:3]] for vector in vectors]


def _verdict(
    namer: Namer,
    namings: Sequence[Naming],
    ones: int,
    known: int,
    kind: str | None,
    ignored: Ignored,
) -> Verdict:
    ones, skipped, failures = ones & known, dict(ignored), namer.federation.failures

    def match(signature: Signature) -> Match:
        seen = ones & signature.present & ~skipped.get(signature.index, 0)
        rest = signature.present & ~seen
        return Match(failures[signature.failure], signature, seen, rest & known, rest & ~known)

    priorities, unexplained = namer.priorities(namings), ones
    for naming in namings:
        for signature in naming.failure.signatures:
            unexplained &= ~match(signature).seen
    rivals = (
        signature
        for signature in _by_fit(namer, ones, known, skipped)
        if not ones & signature.absent
        and signature.failure not in priorities
        and failures[signature.failure].occurs_at(kind)
    )
    return Verdict(
        tuple(Named(match(n.signature), n.confidence, priorities[n.failure.name]) for n in namings),
        unexplained,
        next(map(match, rivals), None),
    )


def _by_fit(namer: Namer, ones: int, known: int, skipped: dict[int, int]) -> Iterator[Signature]:
    """The signatures that have a bit seen, the best first."""
    codebook, signatures = namer.classifier.recipe.codebook, namer.federation.signatures
    bits, sizes = from_masks([ones, known], codebook.bits), codebook.entries.sizes
    seen = codebook.overlap(bits[:1])[0].astype(np.intp)
    for index, mask in skipped.items():
        seen[index] -= (mask & ones & signatures[index].present).bit_count()
    missing = sizes - seen - codebook.overlap(~bits[1:])[0]
    touched = seen.nonzero()[0]
    # At the usual rates a seen bit is worth about two missing ones.
    order = np.lexsort((sizes[touched], (missing - 2 * seen)[touched]))
    return (signatures[index] for index in touched[order])
