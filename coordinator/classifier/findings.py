"""What is weak in a valid federation. Pure: it reads no file and trains nothing."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from coordinator.classifier.namer import codebook_of
from coordinator.classifier.settings import Mode
from coordinator.federation import Federation, Signature
from coordinator.priority.ahp import ACCEPTABLE_RATIO, analyse
from corrobit.text import suggest

_MOST_LISTED = 5
_MOST_COMPARED = 100


class Level(StrEnum):
    WARNING = "warning"
    """Almost surely a mistake."""
    NOTE = "note"
    """Worth knowing, and often meant."""


@dataclass(frozen=True, slots=True)
class Finding:
    level: Level
    check: str
    message: str
    failures: tuple[str, ...] = ()
    bits: tuple[str, ...] = ()


def findings(federation: Federation) -> list[Finding]:
    """Warnings first."""
    checks = _kinds, _lookalikes, _judgements, _silence, _unused, _awaited
    found = dict.fromkeys(finding for check in checks for finding in check(federation))
    return sorted(found, key=lambda finding: finding.level is Level.NOTE)


def _kinds(federation: Federation) -> Iterator[Finding]:
    kinds = {scope.kind for scope in federation.scopes.values()}
    for name, failure in federation.failures.items():
        if failure.kind is not None and failure.kind not in kinds:
            effect = "can be named only at scopes of no kind" if None in kinds else "is never named"
            named = sorted(kind for kind in kinds if kind)
            fix = suggest(failure.kind, named) if named else "Give the scopes a kind."
            message = f'no scope has the kind "{failure.kind}", so {name} {effect}. {fix}'
            yield Finding(Level.WARNING, "no-such-kind", message, (name,))


def _lookalikes(federation: Federation) -> Iterator[Finding]:
    """At most one finding of each sort for a signature, however many others it resembles."""
    codebook, signatures = codebook_of(federation), federation.signatures
    sizes = codebook.entries.sizes
    kinds = np.array([federation.failures[it.failure].kind or "" for it in signatures])
    for signature, size, kind in zip(signatures, sizes, kinds, strict=True):
        index, name = signature.index, signature.failure
        shared = codebook.overlap(codebook.present[index : index + 1])[0]
        rival = codebook.owners != codebook.owners[index]
        if kind:
            rival &= (kinds == kind) | (kinds == "")
        inside = rival & (shared == size)
        # Less one bit, it is all of the other, or as much of the other as of itself.
        near = (shared == size - 1) & ((sizes == shared) | ((sizes == size) & (shared >= 2)))
        equal, larger, close = (
            [signatures[other] for other in marks.nonzero()[0][:_MOST_COMPARED]]
            for marks in (inside & (sizes == size), inside & (sizes > size), rival & near)
        )
        if equal := [it for it in equal if it.index < index and not _order_differs(it, signature)]:
            others = _failures(equal)
            message = (
                f"{name} has the same bits as {_listed(others)}, so only one of them is named. "
                "Add a bit that tells them apart, or merge them."
            )
            bits = tuple(federation.layout.names(signature.present))
            yield Finding(Level.WARNING, "equal", message, (name, *others), bits)
        if larger := [it for it in larger if not it.present & signature.absent]:
            others = _failures(larger)
            message = f"{name} is contained in {_listed(others)}, and is not named beside it."
            yield Finding(Level.NOTE, "contained", message, (name, *others))
        if close:
            others = _failures(close)
            lost = functools.reduce(operator.or_, (signature.present & ~it.present for it in close))
            bits = tuple(federation.layout.names(lost))
            message = (
                f"if {_listed(bits, 'or')} is lost, {name} looks like {_listed(others, 'or')}."
            )
            yield Finding(Level.NOTE, "one-bit-apart", message, (name, *others), bits)


def _order_differs(first: Signature, second: Signature) -> bool:
    return first.ordered and second.ordered and first.sequence != second.sequence


def _judgements(federation: Federation) -> Iterator[Finding]:
    for group in analyse(federation.settings.priorities.judgements or {}):
        if group.consistency_ratio > ACCEPTABLE_RATIO and group.clashes:
            worst = group.clashes[0]
            message = (
                f"the judgements disagree: their consistency ratio is {group.consistency_ratio:.2f}"
                f", above {ACCEPTABLE_RATIO}. Revise this one first: {worst}."
            )
            yield Finding(Level.WARNING, "inconsistent", message, (worst.first, worst.second))


def _silence(federation: Federation) -> Iterator[Finding]:
    needs_all = federation.settings.classifier.mode in (Mode.EXACT, Mode.PAPER)

    def survives(signature: Signature, silent: int) -> bool:
        left = signature.present & ~silent
        return left == signature.present or (not needs_all and left.bit_count() >= 2)

    hidden = defaultdict(list)
    for name, failure in federation.failures.items():
        for vendor in federation.layout.vendors(failure.signatures[0].present):
            if not any(survives(it, federation.layout.masks[vendor]) for it in failure.signatures):
                hidden[vendor].append(name)
    for vendor, names in hidden.items():
        message = f"while {vendor} is silent, {_listed(names)} cannot be named."
        yield Finding(Level.NOTE, "hidden-by-silence", message, tuple(names))


def _unused(federation: Federation) -> Iterator[Finding]:
    used = functools.reduce(operator.or_, (it.present | it.absent for it in federation.signatures))
    for owned in federation.layout.masks.values():
        if bits := tuple(federation.layout.names(owned & ~used)):
            yield Finding(
                Level.NOTE, "unused", f"no signature uses {_listed(bits, 'or')}.", (), bits
            )


def _awaited(federation: Federation) -> Iterator[Finding]:
    if names := tuple(federation.awaited):
        message = f"{_listed(names)} cannot be named while the signature is awaited."
        yield Finding(Level.WARNING, "awaited", message, names)


def _failures(signatures: list[Signature]) -> list[str]:
    return list(dict.fromkeys(signature.failure for signature in signatures))


def _listed(names: Sequence[str], word: str = "and") -> str:
    if len(names) > _MOST_LISTED:
        names = [*names[: _MOST_LISTED - 1], f"{len(names) - _MOST_LISTED + 1} more"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
