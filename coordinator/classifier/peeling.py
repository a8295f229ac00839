"""The default classifier's first layer: signatures as log-odds, peeled off one at a time.

A signature gains for each of its bits at 1, the more the rarer that bit is by chance. It loses for
each at 0, and an unknown bit changes nothing. The best signature claims its bits, which then earn
the others nothing, until no signature is likelier than chance.
"""

from dataclasses import dataclass

import numpy as np

from coordinator.classifier.arrays import Bools, Floats, Ints, best_of_each, sum_rows, where
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.decision import Evidence
from coordinator.classifier.rates import Channel

# Lifts a complete signature above a larger one that has the same bits and the rest unknown.
# `Evidence.favour` stays below it.
COMPLETE_BONUS = 0.01
# Signatures with thousands of bits all overlap, so each vector would cost the whole codebook.
ENTRIES_WEIGHED = 2**16


@dataclass(frozen=True, slots=True)
class Candidates:
    """Signatures that the naming rules allow for a vector, in the order of the vectors."""

    row: Ints
    signature: Ints
    seen: Floats
    missing: Floats
    complete: Bools
    base: Floats
    """The log-odds that no other signature can take away."""

    # An item for each seen bit of each candidate.
    holder: Ints
    cell: Ints
    """Numbers the batch's bits at 1, so that two candidates that saw the same bit agree."""
    weight: Floats

    def total(self, values: Floats | Bools) -> Floats:
        """Each candidate's sum over its seen bits."""
        return np.asarray(np.bincount(self.holder, values, len(self.row)), np.float64)

    def claims(self, chosen: Bools) -> Ints:
        """For each seen bit, how many of the chosen candidates saw it."""
        return np.bincount(self.cell[chosen[self.holder]], minlength=len(self.cell))[self.cell]


@dataclass(frozen=True, slots=True)
class Peeled:
    """For each candidate, how things stood when it was picked."""

    picked: Bools
    gain: Floats
    fresh: Floats
    """How many of its bits nothing had claimed."""
    rival: Floats
    """The gain of the best candidate that it put out of the running."""


class FirstLayer:
    def __init__(self, codebook: Codebook, channel: Channel):
        self._codebook = codebook
        entries = codebook.entries
        # A bit that many signatures share also turns up in failures that have none.
        chance = channel.stray.mean(axis=0) + channel.noise.novel * codebook.present.mean(axis=0)
        self._weight = -np.log(chance.clip(max=0.9))[entries.bit]
        self._if_seen, self._if_missing = np.log1p(-channel.lost), np.log(channel.lost)

        # The screen is this layer rounded up to whole numbers, so it drops nothing that counts.
        lift = np.ceil(self._weight - self._if_missing)
        self._whole = whole = np.bincount(entries.signature, lift)
        self._screen = np.zeros(codebook.present.T.shape, np.min_scalar_type(int(whole.max())))
        self._screen[entries.bit, entries.signature] = lift
        ranked = lift[np.lexsort((lift, entries.signature))]
        last = entries.sizes.cumsum() - 1
        first = last - entries.sizes + 1
        two_bits = np.minimum(ranked[first] + ranked[np.minimum(first + 1, last)], whole)
        even_odds = np.maximum(two_bits, -np.bincount(entries.signature, self._if_missing))
        # The first bar is for a vector with unknown bits, which may cost a signature nothing.
        self._bars = np.array([two_bits, even_odds], self._screen.dtype)

    def candidates(self, evidence: Evidence) -> Candidates:
        codebook, ones, known = self._codebook, evidence.ones, evidence.known
        bars = self._bars[known.all(axis=1).view(np.uint8)]
        scores = sum_rows(self._screen, ones)
        row, signature = where(scores >= bars)
        if len(codebook.entries.bit) > ENTRIES_WEIGHED:
            row, signature = self._likeliest(row, signature, scores[row, signature])
        holder, entry = codebook.entries.of(signature)
        cell = (row * codebook.bits)[holder] + codebook.entries.bit[entry]
        hit = ones.ravel()[cell]
        if evidence.ignored is not None:
            hit &= ~evidence.ignored[entry]
        miss = (known.ravel()[cell] & ~hit).nonzero()[0]
        missing = np.bincount(holder[miss], minlength=len(row))
        costs = np.bincount(holder[miss], self._if_missing[entry[miss]], len(row))
        hits = hit.nonzero()[0]
        holder, entry, cell = holder[hits], entry[hits], cell[hits]

        seen, weight = np.bincount(holder, minlength=len(row)), self._weight[entry]
        complete = seen == codebook.entries.sizes[signature]
        costs = costs + np.bincount(holder, self._if_seen[entry], len(row))
        base: Floats = np.where(complete, COMPLETE_BONUS, costs)
        if evidence.favour is not None:
            base = base + evidence.favour[signature]
        keep = (complete | (seen >= 2)) & (base + np.bincount(holder, weight, len(row)) > 0)
        keep &= ~codebook.ruled_out(ones, row, signature)

        held = keep[holder]
        cell = cell[held]
        return Candidates(
            row[keep],
            signature[keep],
            seen[keep].astype(np.float64),
            missing[keep].astype(np.float64),
            complete[keep],
            base[keep],
            holder=(keep.cumsum() - 1)[holder[held]],
            cell=np.sort(cell).searchsorted(cell),
            weight=weight[held],
        )

    def _likeliest(self, row: Ints, signature: Ints, score: Ints) -> tuple[Ints, Ints]:
        """Each vector's complete signatures, and as many of the next best as can be weighed."""
        share = score / self._whole[signature]
        order = np.lexsort((-share, row))
        sizes = self._codebook.entries.sizes[signature[order]]
        before = sizes.cumsum() - sizes
        keep = share == 1
        keep[order] |= before - before[row.searchsorted(row)] < ENTRIES_WEIGHED
        return row[keep], signature[keep]


def peel(candidates: Candidates, running: Bools, claimed: Bools) -> Peeled:
    """Pick from the `running` candidates. `claimed` marks the seen bits that are spoken for."""
    row, count = candidates.row, len(candidates.row)
    peeled = Peeled(np.zeros(count, np.bool_), np.zeros(count), np.zeros(count), np.zeros(count))
    free = ~claimed
    picks = live = np.empty(0, np.intp)
    before = peeled.gain
    while True:
        fresh = candidates.total(free)
        gain = candidates.base + candidates.total(candidates.weight * free)
        running = running & (gain > 0) & (fresh > 0)
        beaten = live[~(running | peeled.picked)[live]]
        np.maximum.at(peeled.rival, picks[row[picks].searchsorted(row[beaten])], before[beaten])
        live, before = running.nonzero()[0], gain
        if not len(live):
            return peeled
        picks = live[best_of_each(row[live], gain[live])]
        peeled.picked[picks], peeled.gain[picks], peeled.fresh[picks] = (
            True,
            gain[picks],
            fresh[picks],
        )
        free &= candidates.claims(peeled.picked) == 0
