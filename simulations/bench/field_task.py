"""The field task: generated federations and evidence, and the rules that we are compared with.

It shares no code with the generator that the classifier trains on.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coordinator import Noise
from coordinator.classifier.arrays import Bools, Ints
from coordinator.classifier.codebook import Codebook

SIGNATURE_BITS = (4, 10)
FAILURES_AT_ONCE = (0.30, 0.50, 0.15, 0.05)
LOST, STRAY_BITS, SILENT, NOVEL = 0.1, 1.0, 0.1, 0.1
# A bit's chance of being in a signature falls with its rank to this power.
SKEW = 0.7


@dataclass(frozen=True)
class Vectors:
    ones: Bools
    known: Bools
    truth: Bools

    def wrong(self, named: Bools) -> float:
        """The share of vectors whose set of failures is not the true one."""
        return float((named != self.truth).any(axis=1).mean())


Rule = Callable[[Vectors], Bools]


class Task:
    def __init__(self, failures: int, bits: int, vendors: int, seed: int):
        self._random = random = np.random.default_rng([seed, failures])
        self.vendor_bits = [bits // vendors] * vendors
        self.noise = Noise(lost=LOST, stray=STRAY_BITS / bits, silent=SILENT)
        odds = random.permutation(np.arange(1, bits + 1) ** -SKEW)
        drawn: dict[frozenset[int], Ints] = {}
        while len(drawn) < failures:
            size = random.integers(*SIGNATURE_BITS, endpoint=True)
            members = random.choice(bits, size, replace=False, p=odds / odds.sum())
            drawn[frozenset(members)] = members
        self._members = list(drawn.values())
        self.signatures = np.zeros((failures, bits), np.bool_)
        for row, members in zip(self.signatures, self._members, strict=True):
            row[members] = True
        self._codebook = Codebook.of(self.signatures)

    def vectors(self, count: int, noise: float = 1.0) -> Vectors:
        """Fresh evidence, with `noise` times the lost bits, stray bits and silent vendors."""
        random, (failures, bits) = self._random, self.signatures.shape
        ones = np.zeros((count, bits), np.bool_)
        known, truth = ~ones, np.zeros((count, failures), np.bool_)
        for row, at_once in enumerate(random.choice(4, count, p=FAILURES_AT_ONCE)):
            if random.random() < NOVEL:
                for parent in random.choice(failures, 2, replace=False):
                    members = self._members[parent]
                    ones[row, random.permutation(members)[: len(members) // 2]] = True
                ones[row, random.choice(bits, 2, replace=False)] = True
            else:
                for failure in random.choice(failures, at_once, replace=False):
                    members = self._members[failure]
                    ones[row, members[random.random(len(members)) >= LOST * noise]] = True
                    truth[row, failure] = True
            ones[row, random.integers(bits, size=random.poisson(STRAY_BITS * noise))] = True
            if random.random() < SILENT * noise:
                start = random.integers(len(self.vendor_bits)) * self.vendor_bits[0]
                known[row, start : start + self.vendor_bits[0]] = False
        return Vectors(ones & known, known, truth)

    def all_bits(self, vectors: Vectors) -> Bools:
        return np.asarray(self._codebook.overlap(vectors.ones) == self._codebook.entries.sizes)

    def best_k_of_n(self, tuning: Vectors) -> Rule:
        """Name a failure when k of its bits are 1.

        k is tuned apart for each size of signature and each number of its bits that are known.
        """
        limit = SIGNATURE_BITS[1] + 1
        sizes = self._codebook.entries.sizes.astype(np.uint8)
        seen, known = self._counts(tuning)
        # Only a pair that is true or has two bits seen can ever be in error.
        row, failure = (tuning.truth | (seen >= 2)).nonzero()
        seen, truth = seen[row, failure], tuning.truth[row, failure]
        case = sizes[failure] * limit + known[row, failure]
        needed = np.maximum(2, np.arange(limit**2) % limit * 2 // 3 + 1).astype(np.uint8)

        for tuned in np.tile(np.unique(case), 3):
            own = case == tuned
            lost_anyway = np.zeros(len(tuning.truth), np.bool_)
            lost_anyway[row[~own & ((seen >= needed[case]) != truth)]] = True
            open_ = own & ~lost_anyway[row]
            errors = {
                k: len(np.unique(row[open_ & ((seen >= k) != truth)]))
                for k in (needed[tuned], *range(2, limit + 1))
            }
            needed[tuned] = min(errors, key=errors.__getitem__)

        def rule(vectors: Vectors) -> Bools:
            seen, known = self._counts(vectors)
            return np.asarray(seen >= needed[sizes * limit + known])

        return rule

    def best_nearest(self, tuning: Vectors) -> Rule:
        """Name the nearest signature, by Hamming distance over known bits, if near enough."""

        def nearest(vectors: Vectors, slacks: range) -> list[Bools]:
            seen, known = self._counts(vectors)
            # Each signature's distance, less the distance of the empty vector.
            distance = known.astype(np.int8) - 2 * seen.astype(np.int8)
            best = np.arange(distance.shape[1]) == distance.argmin(axis=1, keepdims=True)
            return [best & (distance < slack) for slack in slacks]

        slacks = range(-4, 2)
        slack = slacks[np.argmin([tuning.wrong(named) for named in nearest(tuning, slacks)])]
        return lambda vectors: nearest(vectors, range(slack, slack + 1))[0]

    def _counts(self, vectors: Vectors) -> tuple[Ints, Ints]:
        sizes = self._codebook.entries.sizes.astype(np.uint8)
        return self._codebook.overlap(vectors.ones), sizes - self._codebook.overlap(~vectors.known)
