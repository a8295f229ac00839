"""One run of the recipe on generated failures (4.7), beside `exact=True` on its test set."""

import functools
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from coordinator import Classifier, PaperSettings
from coordinator.classifier.arrays import Bools, Ints
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.paper import Training


@dataclass(frozen=True)
class Setup:
    """The parameters of Table 1. The defaults are Table 2."""

    failures: int = 50
    events: int = 50
    alpha: tuple[float, float] = (0.5, 0.8)
    settings: PaperSettings = field(default_factory=lambda: PaperSettings(samples=500))

    def using(self, **settings: Any) -> Self:
        return replace(self, settings=self.settings.model_copy(update=settings))

    def signatures(self, seed: int) -> Bools:
        random = np.random.default_rng([seed, self.failures, self.events])
        least, most = (round(share * self.events) for share in self.alpha)
        sizes = random.integers(least, most, (self.failures, 1), endpoint=True)
        return np.asarray(random.permuted(np.arange(self.events) < sizes, axis=1))


TABLE_2 = Setup()
TABLE_3 = Setup(1000, 3000).using(epochs=10, batch=1000, samples=100_000)
TENTH_OF_TABLE_3 = Setup(100, 300).using(epochs=10, batch=100, samples=10_000)


@dataclass(frozen=True)
class Trial:
    error: float
    exact_error: float
    seconds: float
    """Of CPU time, in training."""
    losses: list[float]
    """The mean of each epoch."""


@functools.cache
def trial(setup: Setup, seed: int) -> Trial:
    signatures = setup.signatures(seed)
    training = Training(Codebook.of(signatures), setup.settings, seed)
    started = time.process_time()
    losses = np.reshape(list(training.steps()), (setup.settings.epochs, -1)).mean(axis=1)
    seconds = time.process_time() - started
    ones, labels = map(
        np.concatenate, zip(*map(training.data.vectors, training.data.test), strict=True)
    )
    exact = Classifier.train(signatures, exact=True)
    return Trial(
        training.error(), mistakes(exact, ones, labels) / len(labels), seconds, losses.tolist()
    )


def mistakes(model: Classifier, ones: Bools, labels: Ints) -> int:
    """A label past the last failure stands for "invalid"."""
    named = model.predict(ones)
    return int((named != (labels[:, None] == np.arange(named.shape[1]))).any(axis=1).sum())
