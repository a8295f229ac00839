"""Noise bit by bit: spread out from `Noise`, given as arrays, or estimated from examples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coordinator.classifier.arrays import Bools, Floats, as_bits
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.settings import Noise
from corrobit.errors import InputError

# One rate of 0 would make a single odd bit outweigh all other evidence.
LEAST_RATE = 1e-6
_PRIOR_EXAMPLES = 4


@dataclass(frozen=True)
class Rates:
    """`lost` broadcasts to (signatures, bits), and `stray` to (bits,)."""

    lost: ArrayLike
    stray: ArrayLike

    @classmethod
    def of(cls, noise: Noise, bits: int) -> "Rates":
        return cls(noise.lost, min(0.01, 1 / bits) if noise.stray is None else noise.stray)

    @classmethod
    def estimate(
        cls,
        signatures: ArrayLike,
        bits: ArrayLike,
        labels: ArrayLike,
        known: ArrayLike | None = None,
    ) -> "Rates":
        """From example vectors, each labelled with the row of `signatures` that it should show.

        Each rate starts at the mean over all bits and moves as its own examples come in, so a
        few are enough.
        """
        present = as_bits(signatures, "signatures")
        ones = as_bits(bits, "bits", present.shape[1])
        told = np.ones_like(ones) if known is None else as_bits(known, "known", ones.shape[1])
        rows = np.asarray(labels)
        if rows.shape != (len(ones),) or not np.isin(rows, range(len(present))).all():
            raise InputError(f"labels needs a number from 0 to {len(present) - 1} for each vector.")
        if told.shape != ones.shape:
            raise InputError("known needs a row for each vector.")
        rows = rows.astype(np.intp)
        due, spare = present[rows] & told, ~present[rows] & told

        def by_signature(marks: Bools) -> Floats:
            counts = np.zeros(present.shape)
            np.add.at(counts, rows, marks)
            return counts

        return cls(
            lost=_shrunk(by_signature(due & ~ones), by_signature(due)),
            stray=_shrunk((spare & ones).sum(axis=0), spare.sum(axis=0)),
        )


@dataclass(frozen=True, eq=False)
class Channel:
    """All the noise between one codebook's failures and the bits that arrive."""

    noise: Noise
    lost: Floats
    """For each of `Codebook.entries`."""
    stray: Floats
    """For each bit."""

    @classmethod
    def of(cls, codebook: Codebook, noise: Noise, rates: Rates | None = None) -> "Channel":
        rates = rates or Rates.of(noise, codebook.bits)
        lost = _spread(rates.lost, codebook.present.shape, "lost")[codebook.present]
        stray = _spread(rates.stray, (codebook.bits,), "stray")
        return cls(noise, *(rate.clip(LEAST_RATE, 1 - LEAST_RATE) for rate in (lost, stray)))


def _shrunk(events: Floats, chances: Floats) -> Floats:
    mean = (events.sum() + 0.5) / (chances.sum() + 5)
    return np.asarray((events + _PRIOR_EXAMPLES * mean) / (chances + _PRIOR_EXAMPLES))


def _spread(rates: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    try:
        values = np.asarray(rates, np.float64)
        spread = np.broadcast_to(values, shape)
    except ValueError:
        raise InputError(f"the {name} rates must be numbers that broadcast to {shape}.") from None
    if not ((values >= 0) & (values <= 1)).all():
        raise InputError(f"the {name} rates must be from 0 to 1.")
    return spread
