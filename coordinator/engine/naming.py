"""Asking the classifier about a scope's vector, with the bits that are out of time left out."""

import functools
import operator
from collections.abc import Mapping

from coordinator.classifier.namer import Namer, Naming
from coordinator.classifier.settings import Mode
from coordinator.engine.join import Vector
from coordinator.engine.timing import in_time
from coordinator.federation import Federation, Signature
from corrobit.bits import numbers_in

# A network shows the same few vectors over and over, so the model is rarely run.
_REMEMBERED_VECTORS = 2**16


class TimedNamer:
    def __init__(self, federation: Federation, namer: Namer):
        self._skew = federation.settings.skew
        self._using: dict[int, list[Signature]] = {}
        for signature in federation.signatures:
            for position in signature.sequence:
                self._using.setdefault(position, []).append(signature)
        self.bits_of = {name: failure.bits for name, failure in federation.failures.items()}
        """Every bit that each failure can set."""
        self._name = functools.lru_cache(_REMEMBERED_VECTORS)(namer.name)
        self._always_names = federation.settings.classifier.mode is Mode.EXCLUSIVE
        self.could_name = functools.lru_cache(_REMEMBERED_VECTORS)(self._could_name)
        self._timed = functools.lru_cache(_REMEMBERED_VECTORS)(self._find_timed)

    def name(self, vector: Vector, kind: str | None, held: Mapping[str, int]) -> tuple[Naming, ...]:
        """The failures that a vector supports.

        `held` gives, by failure, bits that count whatever their time. Without it a renewal could
        carry a bit out of `within` and end an incident whose every alarm still stands.
        """
        ones, spent = vector.ones, vector.spent
        if not self.could_name(ones & ~spent):
            return ()
        ignored = []
        for signature in self._touching(ones) if spent else self._timed(ones):
            bits = ones & signature.present
            counted = bits & ~spent
            kept = held.get(signature.failure, 0) & counted
            if counted != kept and _is_timed(signature):
                timeable = sum(1 << p for p in numbers_in(counted) if p in vector.pulses)
                counted = kept | in_time(signature, timeable, vector.pulses, self._skew)
            if counted != bits:
                ignored.append((signature.index, bits & ~counted))
        return self._name(ones, vector.known, kind, tuple(ignored))

    def _could_name(self, ones: int) -> bool:
        """A name takes a whole signature or two of its bits. Most vectors have neither."""
        return any(
            self._always_names
            or (signature.present & ones).bit_count() >= min(2, len(signature.sequence))
            for signature in self._touching(ones)
        )

    def _touching(self, ones: int) -> list[Signature]:
        found = {sig for position in numbers_in(ones) for sig in self._using.get(position, ())}
        return sorted(found, key=operator.attrgetter("index"))

    def _find_timed(self, ones: int) -> list[Signature]:
        return [
            signature
            for signature in self._touching(ones)
            if _is_timed(signature) and (signature.present & ones).bit_count() > 1
        ]


def _is_timed(signature: Signature) -> bool:
    return signature.ordered or signature.within is not None
