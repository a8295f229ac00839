"""Artificial evidence as the field would give it, made from the signatures and the noise alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coordinator.classifier.arrays import Bools, Floats, Ints, best_of_each, where
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.rates import Channel

QUIET_SHARE = 0.3
MOST_CONCURRENT = 4
MUTATIONS = (1, 3)


@dataclass(frozen=True, slots=True)
class Sample:
    ones: Bools
    known: Bools
    truth: Bools
    """(vectors, failures)"""


class Generator:
    """`among` limits the signatures that are drawn, as a scope's kind does."""

    def __init__(
        self, codebook: Codebook, channel: Channel, seed: int, among: Bools | None = None
    ) -> None:
        self._codebook, self._channel = codebook, channel
        self._random = np.random.default_rng(seed)
        # Failures are equally likely, however many signatures each has.
        odds = (1 if among is None else among) / np.bincount(codebook.owners)[codebook.owners]
        self._chances = odds / odds.sum()
        self._vendor_of = np.arange(len(codebook.vendor_bits)).repeat(codebook.vendor_bits)
        self._background = np.median(channel.stray, axis=0)

    def stream(self, count: int) -> Iterator[Sample]:
        for start in range(0, count, self._codebook.chunk):
            yield self.draw(min(self._codebook.chunk, count - start))

    def draw(self, count: int) -> Sample:
        """About `count` vectors: a novel one that holds a whole signature is discarded."""
        codebook, noise, random = self._codebook, self._channel.noise, self._random
        ones = np.zeros((count, codebook.bits), np.bool_)
        truth = np.zeros((count, codebook.failures), np.bool_)
        self._scatter(ones, self._background)

        novel = random.random(count) < noise.novel
        failures = random.geometric(1 - noise.concurrent, count).clip(max=MOST_CONCURRENT)
        failures[novel | (random.random(count) < QUIET_SHARE)] = 0
        self._repeat(ones, truth, np.arange(count).repeat(failures))
        self._cross(ones, novel.nonzero()[0])

        unknown = np.zeros_like(ones)
        self._scatter(unknown, np.full(codebook.bits, noise.unknown))
        silent = (random.random(count) < noise.silent).nonzero()[0]
        vendor = random.integers(len(codebook.vendor_bits), size=(len(silent), 1))
        unknown[silent] |= self._vendor_of == vendor

        keep = ~novel
        keep[novel] = (codebook.overlap(ones[novel]) < codebook.entries.sizes).all(axis=1)
        known = ~unknown[keep]
        return Sample(ones[keep] & known, known, truth[keep])

    def _select(self, count: int) -> Ints:
        return self._random.choice(len(self._chances), count, p=self._chances)

    def _distinct(self, rows: Ints, signatures: Ints) -> tuple[Ints, Ints]:
        """Less each failure that the rest of its row hides or rules out: no rule may name it."""
        codebook = self._codebook
        while True:
            which, entry = codebook.entries.of(signatures)
            cells = rows[which] * codebook.bits + codebook.entries.bit[entry]
            _, cell, holders = np.unique(cells, return_inverse=True, return_counts=True)
            spare = np.bincount(which, holders[cell] == 1, len(rows)) == 0
            which, entry = codebook.vetoes.of(signatures)
            spare[
                which[np.isin(rows[which] * codebook.bits + codebook.vetoes.bit[entry], cells)]
            ] = 1
            if not spare.any():
                return rows, signatures
            at = spare.nonzero()[0]
            smallest = at[best_of_each(rows[at], -1.0 * codebook.entries.sizes[signatures[at]])]
            rows, signatures = np.delete(rows, smallest), np.delete(signatures, smallest)

    def _repeat(self, ones: Bools, truth: Bools, rows: Ints) -> None:
        """Put a known failure into each of these rows, less the bits that get lost."""
        codebook, (rows, signatures) = self._codebook, self._distinct(rows, self._select(len(rows)))
        truth[rows, codebook.owners[signatures]] = True
        if len(stray := self._channel.stray) > 1:
            excess = (stray[codebook.owners[signatures]] - self._background) / (
                1 - self._background
            )
            drawn = self._random.random(excess.shape, np.float32) < excess
            which, bit = where(drawn & ~codebook.present[signatures])
            ones[rows[which], bit] = True
        which, entry = codebook.vetoes.of(signatures)
        ones[rows[which], codebook.vetoes.bit[entry]] = False
        which, entry = codebook.entries.of(signatures)
        self._arrive(ones, rows[which], entry)

    def _cross(self, ones: Bools, rows: Ints) -> None:
        """Put a failure with no signature into each row: half of two others, then a mutation."""
        entries, random = self._codebook.entries, self._random
        parents = self._select(2 * len(rows))
        which, entry = entries.of(parents)
        shuffled = entry[np.argsort(which + random.random(len(which)))]
        place = entry - entry[np.searchsorted(which, which)]
        halves = (entries.sizes[parents] + random.integers(2, size=len(parents))) // 2
        # Two halves of one failure would be that failure, and teach the head to reject it.
        first, second = self._codebook.owners[parents].reshape(-1, 2).T
        halves[1::2][first == second] = 0
        taken = place < halves[which]
        self._arrive(ones, rows[which[taken] // 2], shuffled[taken])
        mutated = rows.repeat(random.integers(*MUTATIONS, size=len(rows), endpoint=True))
        ones[mutated, random.integers(ones.shape[1], size=len(mutated))] = True

    def _arrive(self, ones: Bools, rows: Ints, entry: Ints) -> None:
        arrived = self._random.random(len(entry)) >= self._channel.lost[entry]
        ones[rows[arrived], self._codebook.entries.bit[entry[arrived]]] = True

    def _scatter(self, matrix: Bools, rates: Floats) -> None:
        """Set each cell at its column's rate, drawing only the cells that are set."""
        hits = self._random.poisson(-np.log1p(-rates) * len(matrix))
        columns = np.arange(len(rates)).repeat(hits)
        matrix[self._random.integers(len(matrix), size=len(columns)), columns] = True
