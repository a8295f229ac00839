"""Artificial evidence has the rates that were asked for."""

import numpy as np
import pytest

from coordinator import Noise, Rates
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.generator import Generator
from coordinator.classifier.rates import Channel

SIGNATURES = np.repeat(np.eye(10, dtype=bool), 6, axis=1)
CALM = dict.fromkeys(["lost", "stray", "silent", "unknown", "concurrent", "novel"], 0)


def draw(codebook=None, rates=None, seed=0, **noise):
    codebook = codebook or Codebook.of(SIGNATURES, [20, 40])
    channel = Channel.of(codebook, Noise(**CALM | noise), rates)
    return Generator(codebook, channel, seed).draw(20_000)


def test_lost_and_stray_bits():
    sample = draw(lost=0.2, stray=0.05)
    due = sample.truth @ SIGNATURES
    assert 1 - sample.ones[due].mean() == pytest.approx(0.2, abs=0.02)
    assert sample.ones[~due].mean() == pytest.approx(0.05, abs=0.003)


def test_a_silent_vendor_is_unknown_as_a_whole():
    sample = draw(silent=0.3)
    assert set((~sample.known).sum(axis=1)) == {0, 20, 40}
    assert (~sample.known).any(axis=1).mean() == pytest.approx(0.3, abs=0.02)
    assert not (sample.ones & ~sample.known).any()
    assert (~draw(unknown=0.1).known).mean() == pytest.approx(0.1, abs=0.005)


def test_concurrent_failures():
    counts = draw(concurrent=0.3).truth.sum(axis=1)
    assert (counts > 1).sum() / (counts > 0).sum() == pytest.approx(0.3, abs=0.04)


def test_a_failure_outside_the_codebook_never_holds_a_signature():
    sample = draw(novel=0.5)
    novel = sample.ones[sample.ones.any(axis=1) & ~sample.truth.any(axis=1)]
    assert len(novel) / len(sample.ones) == pytest.approx(0.5, abs=0.03)
    assert (novel.astype(int) @ SIGNATURES.T).max() == 5


def test_a_failure_that_another_hides_or_rules_out_is_not_drawn_beside_it():
    absent = [[0, 0, 0], [0, 0, 0], [0, 1, 0]]
    sample = draw(Codebook.of([[1, 0, 0], [1, 1, 0], [0, 0, 1]], absent=absent), concurrent=0.8)
    assert {tuple(row) for row in sample.truth[sample.truth.sum(axis=1) > 1]} == {(1, 0, 1)}


def test_a_failure_can_have_stray_bits_of_its_own():
    stray = np.full(SIGNATURES.shape, 0.01)
    stray[0, 59] = 0.6
    sample = draw(rates=Rates(0, stray))
    assert sample.ones[sample.truth[:, 0], 59].mean() == pytest.approx(0.6, abs=0.05)
    assert sample.ones[sample.truth[:, 1], 59].mean() < 0.03


def test_the_seed_decides():
    assert (draw(lost=0.1).ones == draw(lost=0.1).ones).all()
    assert (draw(lost=0.1).ones != draw(lost=0.1, seed=1).ones).any()
