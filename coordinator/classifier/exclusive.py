"""Ordinary classification: every vector is of exactly one class, the likeliest under the noise."""

import numpy as np

from coordinator.classifier.arrays import Floats, where
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.decision import Decision, Evidence
from coordinator.classifier.network import softmax
from coordinator.classifier.rates import Channel

# A class must win even when every one is ruled out, so a veto is finite.
_VETO = -1e6


class Exclusive:
    """The first layer alone, under a softmax. It is the exact posterior, so it needs no head."""

    def __init__(self, codebook: Codebook, channel: Channel):
        self._codebook = codebook
        entries = codebook.entries
        places = entries.bit, entries.signature
        stray = np.broadcast_to(channel.stray, (codebook.failures, codebook.bits))
        chances = stray[codebook.owners].T
        chances[places] = 1 - channel.lost
        self._if_one, self._if_zero = np.log(chances), np.log1p(-chances)
        self._if_one[codebook.absent.T] = _VETO
        self._prior = -np.log(np.bincount(codebook.owners))[codebook.owners]
        self._cost_of_ignoring = self._if_one[places] - self._if_zero[places]

    def decide(self, evidence: Evidence) -> Decision:
        codebook, ones = self._codebook, evidence.ones
        zeros = evidence.known & ~ones
        scores: Floats = np.dot(ones, self._if_one) + np.dot(zeros, self._if_zero)
        scores += self._prior
        if evidence.ignored is not None:
            entry = evidence.ignored.nonzero()[0]
            costs = ones[:, codebook.entries.bit[entry]] * self._cost_of_ignoring[entry]
            np.subtract.at(scores.T, codebook.entries.signature[entry], costs.T)
        if evidence.favour is not None:
            scores += evidence.favour.clip(min=_VETO * codebook.bits)
        chances = np.zeros((len(ones), codebook.failures))
        np.add.at(chances.T, codebook.owners, softmax(scores).T)
        row, signature = where(np.ones(scores.shape, np.bool_))
        named = signature == scores.argmax(axis=1)[row]
        return Decision(row, signature, chances[row, codebook.owners[signature]], named)
