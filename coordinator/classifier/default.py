"""The default classifier: peel, let a small trained head judge each pick, then apply the rules.

The head sees counts and log-odds, never a bit's identity, so it stays small at any size. The rules
come last, so no seed or noise setting can break them.
"""

import math

import numpy as np

from coordinator.classifier.arrays import Bools, Floats, Ints, best_of_each
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.decision import Decision, Evidence
from coordinator.classifier.generator import Generator
from coordinator.classifier.network import Layers, forward, softmax
from coordinator.classifier.peeling import Candidates, FirstLayer, Peeled, peel
from coordinator.classifier.progress import Progress
from coordinator.classifier.rates import Channel

HIDDEN = (32, 32)
BATCH = 512
LEARNING_RATE = 0.01
# With more, BLAS wakes its threads, and on a busy machine waits far longer than the work takes.
_ROWS_AT_ONCE = 128


class Default:
    def __init__(self, codebook: Codebook, channel: Channel, head: Layers):
        self._codebook, self._head = codebook, head
        self._first = FirstLayer(codebook, channel)

    def decide(self, evidence: Evidence) -> Decision:
        found, peeled = self._first.contenders(evidence)
        if not len(found.row):
            return Decision(found.row, found.signature, found.base, found.complete)
        features, plain = _describe(self._codebook, evidence, found, peeled)
        confidence = np.zeros(len(found.row))
        logits = [
            forward(self._head, features[at : at + _ROWS_AT_ONCE])
            for at in range(0, len(features), _ROWS_AT_ONCE)
        ]
        confidence[peeled.picked] = softmax(np.concatenate(logits))[:, 1]
        named = plain | (confidence >= 0.5)
        if (found.complete & ~named).any() and (peeled.picked & ~named).any():
            # A rejected pick may have claimed the bits of a complete signature.
            named |= peel(found, found.complete, found.claims(named) > 0).picked
        if self._codebook.failures < len(self._codebook.present):
            _name_siblings(self._codebook, found, named, confidence)
        _drop_redundant(found, named, confidence)
        # What the rules name stands at even odds or better, whatever the head makes of it.
        confidence = np.where(named, confidence.clip(min=0.5), confidence.clip(max=0.499))
        return Decision(found.row, found.signature, confidence, named)


def train(codebook: Codebook, channel: Channel, seed: int, progress: Progress) -> Layers:
    """The head, from the first layer's picks on artificial evidence."""
    from coordinator.classifier.descent import Descent

    # The more the signatures overlap, the more a vector costs.
    affordable = 10**8 // int((codebook.present.sum(axis=0) ** 2).mean() * 4 + 1)
    vectors = min(max(2000 * len(codebook.present), 8000), 200_000, max(affordable, 400))
    first, examples, done = FirstLayer(codebook, channel), [], 0
    for sample in Generator(codebook, channel, seed).stream(vectors):
        evidence = Evidence(sample.ones, sample.known)
        found, peeled = first.contenders(evidence)
        features, _ = _describe(codebook, evidence, found, peeled)
        right = sample.truth[found.row, codebook.owners[found.signature]]
        examples.append((features, right[peeled.picked], found.complete[peeled.picked]))
        done = min(done + codebook.chunk, vectors)
        progress("generating", done, vectors)
    features, right, complete = map(np.concatenate, zip(*examples, strict=True))

    random = np.random.default_rng(seed)
    descent = Descent([features.shape[1], *HIDDEN, 2], random)
    if not len(features):
        return descent.layers()
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.1
    features = (features - mean) / spread
    # The close calls are among the incomplete picks, so those are drawn more often.
    pool = np.arange(len(features)).repeat(np.where(complete, 1, 4))
    steps = max(200, vectors // 50)
    with descent.threads():
        for step in range(steps):
            batch = random.choice(pool, BATCH)
            rate = LEARNING_RATE * (1 + math.cos(math.pi * step / steps)) / 2
            descent.step(features[batch], right[batch].astype(np.intp), rate)
            progress("training", step + 1, steps)
    (weights, biases), *rest = descent.layers()
    weights = weights / spread[:, None]
    return ((weights, biases - (mean[:, None] * weights).sum(axis=0)), *rest)


def _describe(
    codebook: Codebook, evidence: Evidence, found: Candidates, peeled: Peeled
) -> tuple[Floats, Bools]:
    """The head's features for each pick, and the picks that are named without asking it."""
    picks, rows = peeled.picked.nonzero()[0], len(evidence.ones)
    row, seen, missing = found.row[picks], found.seen[picks], found.missing[picks]
    size, fresh, gain = (
        codebook.entries.sizes[found.signature[picks]],
        peeled.fresh[picks],
        peeled.gain[picks],
    )
    alone = found.claims(peeled.picked) == 1

    def others(values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(row, values, rows)[row] - values, np.float64)

    ones = np.bitwise_count(np.packbits(evidence.ones, axis=1)).sum(axis=1, dtype=np.uint32)[row]
    unexplained = ones - fresh - others(fresh)
    shortfall = missing / (seen + missing)
    counts = [
        seen,
        missing,
        size - seen - missing,
        fresh,
        found.total(alone)[picks],
        gain,
        found.total(found.weight * alone)[picks],
        np.abs(found.base[picks]),
        (gain - peeled.rival[picks]).clip(0, 12),
        unexplained,
        others(np.ones(len(picks))),
        others(missing),
        others(fresh * (shortfall > 0.3)),
        others(1 / fresh),
    ]
    shares = [shortfall, seen / size, others(shortfall), others(shortfall**2), seen == size]
    features = np.concatenate([np.log1p(counts), shares], dtype=np.float32).T

    plain = np.zeros(len(found.row), np.bool_)
    # Complete, two bits of three, or one bit short with no more than two stray bits beside it.
    one_short = (fresh == size - 1) & (fresh >= 2)
    plain[picks] = (seen == size) | (one_short & ((size == 3) | (unexplained <= 2)))
    return features, plain


def _name_siblings(codebook: Codebook, found: Candidates, named: Bools, confidence: Floats) -> None:
    """A named failure accounts for the bits of its other complete signatures too."""
    failures = found.row * codebook.failures + codebook.owners[found.signature]
    _, failure = np.unique(failures, return_inverse=True)
    best = np.full(len(failure), -1.0)
    np.maximum.at(best, failure[named], confidence[named])
    siblings = found.complete & (best[failure] >= 0)
    named |= siblings
    confidence[siblings] = best[failure[siblings]]


def _drop_redundant(found: Candidates, named: Bools, confidence: Floats) -> None:
    """Unname, weakest first, each signature whose bits the other named ones all account for."""
    while len(spare := (named & (found.total(found.claims(named) == 1) == 0)).nonzero()[0]):
        strength = found.seen[spare] + found.complete[spare] + confidence[spare] / 2
        named[spare[best_of_each(found.row[spare], -strength)]] = False
