"""The first layer, against a version that screens nothing and weighs one vector at a time."""

import numpy as np
import pytest

from coordinator import Noise, Rates
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.decision import Evidence
from coordinator.classifier.peeling import COMPLETE_BONUS, FirstLayer
from coordinator.classifier.rates import Channel

SIGNATURES, BITS, VECTORS = 25, 60, 150


def peeled_slowly(present, lost, weight, ones, known):
    """Each pick's gain, fresh bits and rival."""
    seen = present & ones
    complete = (seen == present).all(axis=1)
    costs = (np.log1p(-lost) * seen + np.log(lost) * (present & known & ~ones)).sum(axis=1)
    base = np.where(complete, COMPLETE_BONUS, costs)

    def gains(free):
        gain = base + (seen & free) @ weight
        allowed = (complete | (seen.sum(axis=1) >= 2)) & (seen & free).any(axis=1)
        return np.where(allowed, gain, 0).clip(min=0)

    picks, free = {}, ones
    while (before := gains(free)).any():
        pick = before.argmax()
        fresh, free = (seen[pick] & free).sum(), free & ~seen[pick]
        beaten = (gains(free) == 0) & (np.arange(SIGNATURES) != pick)
        picks[pick] = before[pick], fresh, before[beaten].max(initial=0)
    return picks


@pytest.mark.parametrize("seed", range(12))
def test_screening_and_batching_change_no_pick(seed):
    random = np.random.default_rng(seed)
    present = random.random((SIGNATURES, BITS)) < random.choice([0.5, 1, 30]) / np.arange(1, 61)
    present[np.arange(SIGNATURES), random.permutation(BITS)[:SIGNATURES]] = True
    lost = random.uniform(0.001, random.choice([0.2, 0.99]), present.shape)
    stray = random.uniform(0.001, 0.2, BITS)
    codebook = Codebook.of(present, [10, 20, 30])
    layer = FirstLayer(codebook, Channel.of(codebook, Noise(novel=0), Rates(lost, stray)))

    ones = (random.random((VECTORS, SIGNATURES)) < 0.08) @ present
    ones ^= random.random(ones.shape) < 0.08
    known = (random.random((VECTORS, 3)) < 0.8).repeat([10, 20, 30], axis=1)
    known &= random.random(ones.shape) > 0.01
    found, peeled = layer.contenders(Evidence(ones & known, known))
    assert peeled.picked.sum() > VECTORS / 2
    for row in range(VECTORS):
        right = peeled_slowly(present, lost, -np.log(stray), ones[row] & known[row], known[row])
        assert {
            found.signature[at]: pytest.approx(
                (peeled.gain[at], peeled.fresh[at], peeled.rival[at])
            )
            for at in (peeled.picked & (found.row == row)).nonzero()[0]
        } == right
