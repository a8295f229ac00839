"""A federation's error rates, on artificial evidence that its model has not seen."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from coordinator.classifier.arrays import Floats
from coordinator.classifier.decision import Evidence
from coordinator.classifier.generator import Generator
from coordinator.classifier.namer import Namer
from coordinator.classifier.progress import Progress, quietly
from coordinator.classifier.rates import Channel, Rates
from coordinator.classifier.settings import Noise


@dataclass(frozen=True, slots=True)
class Errors:
    wrong: float
    """The share of vectors whose set of failures is not the true one."""
    missed: float
    """The share of true failures that were not named."""
    false: float
    """The share of named failures that were not there."""


@dataclass(frozen=True, slots=True)
class Assessment:
    vectors: int
    situations: dict[str, Errors]
    failures: dict[str, Errors]
    """Under all the noise. A failure's `wrong` counts the vectors in which it was misjudged."""


def assess(namer: Namer, vectors: int, progress: Progress = quietly) -> Assessment:
    """Try each sort of noise alone, then all together."""
    recipe = namer.classifier.recipe
    channel, noise = recipe.channel, recipe.channel.noise
    calm = Noise(lost=0, stray=0, silent=0, unknown=0, concurrent=0, novel=0)
    clean = Channel.of(recipe.codebook, calm, Rates(0, 0))

    def only(**rates: float) -> Channel:
        return Channel(calm.model_copy(update=rates), clean.lost, clean.stray)

    channels = {
        "no noise": clean,
        "lost bits": Channel(calm, channel.lost, clean.stray),
        "stray bits": Channel(calm, clean.lost, channel.stray),
        "one vendor silent": only(silent=1),
        "concurrent failures": only(concurrent=noise.concurrent),
        "unknown failures": only(novel=noise.novel),
        "all the noise": channel,
    }
    situations = {}
    for done, (situation, tried) in enumerate(channels.items(), 1):
        drawn, wrong, tally = _tally(namer, tried, vectors)
        situations[situation] = _errors(wrong / drawn, tally.sum(axis=1))
        progress("testing", done, len(channels))
    failures = {
        name: _errors(counts[1:].sum() / drawn, counts)
        for name, counts in zip(namer.federation.failures, tally.T, strict=True)
    }
    return Assessment(vectors, situations, failures)


def _tally(namer: Namer, channel: Channel, vectors: int) -> tuple[int, int, Floats]:
    """The vectors drawn, the wrong ones, and each failure's hits, misses and false namings."""
    recipe = namer.classifier.recipe
    codebook, drawn, wrong = recipe.codebook, 0, 0
    tally = np.zeros((3, codebook.failures))
    kinds = Counter(failure.kind for failure in namer.federation.failures.values())
    if len(kinds) > 1:
        del kinds[None]  # A failure of no kind is drawn at the scopes of every kind.
    for number, (kind, count) in enumerate(kinds.items(), 1):
        favour = namer.favour(kind)
        generator = Generator(codebook, channel, recipe.settings.seed + number, np.isfinite(favour))
        for sample in generator.stream(max(100, vectors * count // kinds.total())):
            decision = namer.classifier.decide(Evidence(sample.ones, sample.known, favour))
            row, signature = decision.row[decision.named], decision.signature[decision.named]
            named, truth = np.zeros_like(sample.truth), sample.truth
            # As in `Namer`, even `exclusive` names nothing that has no bit seen.
            seen = (sample.ones[row] & codebook.present[signature]).any(axis=1)
            named[row[seen], codebook.owners[signature[seen]]] = True
            drawn, wrong = drawn + len(named), wrong + int((named != truth).any(axis=1).sum())
            tally += np.count_nonzero([named & truth, truth & ~named, named & ~truth], axis=1)
    return drawn, wrong, tally


def _errors(wrong: float, counts: Floats) -> Errors:
    hits, misses, false = counts.tolist()
    return Errors(float(wrong), misses / max(hits + misses, 1), false / max(hits + false, 1))
