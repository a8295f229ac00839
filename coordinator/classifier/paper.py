"""The paper's recipe as written: its artificial data (4.2) and its network (4.3).

docs/paper.md lists what the paper leaves open and what is chosen here.
"""

from collections.abc import Iterator

import numpy as np

from coordinator.classifier.arrays import Bools, Floats, Ints, where
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.decision import Decision, Evidence
from coordinator.classifier.exact import Exact
from coordinator.classifier.network import Layers, forward, softmax
from coordinator.classifier.progress import Progress
from coordinator.classifier.settings import PaperSettings

ZERO_RANGE = (1.5, 2.5)
# The range of bit n at 1 is this one, moved up by n steps.
ONE_RANGE, RANGE_STEP = (5.0, 10.0), 10.0
_ATTEMPTS = 100


class Paper:
    def __init__(self, codebook: Codebook, settings: PaperSettings, layers: Layers):
        self._codebook, self._settings, self._layers = codebook, settings, layers

    def decide(self, evidence: Evidence) -> Decision:
        """Bits take the middle of their ranges, so that a vector always gets the same answer."""
        codebook, ones = self._codebook, evidence.ones
        inputs = to_inputs(ones, np.full(ones.shape, 0.5, np.float32), self._settings)
        chances = softmax(forward(self._layers, inputs))
        row, signature = where(np.ones((len(ones), len(codebook.present)), np.bool_))
        named = signature == choose(chances, self._settings.threshold)[row]
        named &= evidence.intact(codebook)[signature]
        named[named] = ~codebook.ruled_out(ones, row[named], signature[named])
        return Decision(row, signature, chances[:, :-1].ravel(), named)


class DataSet:
    """Half repeated signatures and half invalid vectors, shuffled and split.

    Only labels and seeds are kept. A batch is made again, the same, whenever it is asked for.
    """

    def __init__(self, codebook: Codebook, settings: PaperSettings, seed: int):
        self._codebook, self._settings, self._seed = codebook, settings, seed
        self._valid, self._invalid_label = Exact(codebook), len(codebook.present)
        labels = np.full(settings.samples, self._invalid_label)
        labels[: settings.samples // 2] = np.arange(settings.samples // 2) % self._invalid_label
        np.random.default_rng(seed).shuffle(labels)
        training, test = np.split(labels, [len(labels) - round(len(labels) * settings.test_share)])
        training_batches, test_batches = (
            [part[at : at + settings.batch] for at in range(0, len(part), settings.batch)]
            for part in (training, test)
        )
        self._labels = training_batches + test_batches
        self.training = range(len(training_batches))
        self.test = range(len(training_batches), len(self._labels))

    def batch(self, number: int) -> tuple[Floats, Ints]:
        """The network's inputs and their labels."""
        ones, labels = self.vectors(number)
        places = np.random.default_rng([self._seed, number + 1, 1]).random(ones.shape, np.float32)
        return to_inputs(ones, places, self._settings), labels

    def vectors(self, number: int) -> tuple[Bools, Ints]:
        """A batch while it is still bits."""
        random, labels = np.random.default_rng([self._seed, number + 1]), self._labels[number]
        ones = self._codebook.present[labels % self._invalid_label]
        pending = (labels == self._invalid_label).nonzero()[0]
        for _ in range(_ATTEMPTS):
            if not len(pending):
                break
            ones[pending] = offspring = self._breed(len(pending), random)
            pending = pending[np.unique(self._valid.decide(Evidence(offspring, offspring)).row)]
        ones[pending] = False  # No signature is empty, so this vector is always invalid.
        return ones, labels

    def _breed(self, count: int, random: np.random.Generator) -> Bools:
        """Selection, crossover at the middle, and mutation."""
        present, bits = self._codebook.present, self._codebook.bits
        upper, lower = random.integers(len(present), size=(2, count))
        crossed = np.hstack([present[upper, : bits // 2], present[lower, bits // 2 :]])
        most = max(1, round(self._settings.mutation * bits))
        flips = random.integers(1, most, (count, 1), endpoint=True)
        return np.asarray(crossed ^ random.permuted(np.arange(bits) < flips, axis=1))


def to_inputs(ones: Bools, places: Floats, settings: PaperSettings) -> Floats:
    """Put each bit at its place, from 0 to 1, within its range, then scale by min-max."""
    steps = RANGE_STEP * np.arange(ones.shape[1], dtype=np.float32)
    high = ONE_RANGE[0] + steps + places * (ONE_RANGE[1] - ONE_RANGE[0])
    values = np.where(ones, high, ZERO_RANGE[0] + places * (ZERO_RANGE[1] - ZERO_RANGE[0]))
    if settings.scaling == "feature":
        return np.asarray((values - ZERO_RANGE[0]) / (ONE_RANGE[1] + steps - ZERO_RANGE[0]))
    least, most = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    return np.asarray((values - least) / np.maximum(most - least, 1e-9))


def choose(chances: Floats, threshold: float) -> Ints:
    """The likeliest class of each row. Below the threshold it is the last one, "invalid"."""
    sure = chances.max(axis=1) >= threshold
    return np.asarray(np.where(sure, chances.argmax(axis=1), chances.shape[1] - 1))


class Training:
    """One run of the recipe, which the experiments can watch step by step."""

    def __init__(self, codebook: Codebook, settings: PaperSettings, seed: int):
        from coordinator.classifier.descent import Descent

        self._settings, self._random = settings, np.random.default_rng(seed)
        self.data = DataSet(codebook, settings, seed)
        self.total_steps = settings.epochs * len(self.data.training)
        widths = [codebook.bits] * (settings.hidden_layers + 2) + [len(codebook.present) + 1]
        betas = settings.beta1, settings.beta2
        self.descent = Descent(widths, self._random, betas, settings.epsilon)
        # Making a batch again costs more than a step of a small network does.
        self._keeps_batches = settings.samples * codebook.bits <= 2**25

    def steps(self) -> Iterator[float]:
        """Train, yielding each step's loss."""
        kept: dict[int, tuple[Floats, Ints]] = {}
        with self.descent.threads():
            for _ in range(self._settings.epochs):
                for number in self._random.permutation(len(self.data.training)).tolist():
                    batch = kept.get(number) or self.data.batch(number)
                    if self._keeps_batches:
                        kept[number] = batch
                    yield self.descent.step(*batch, self._settings.learning_rate)

    def error(self) -> float:
        """The share of the test set that is classified wrongly: equation 12."""
        layers = self.descent.layers()
        wrong = [
            choose(softmax(forward(layers, inputs)), self._settings.threshold) != labels
            for inputs, labels in map(self.data.batch, self.data.test)
        ]
        return float(np.concatenate(wrong).mean())


def train(codebook: Codebook, settings: PaperSettings, seed: int, progress: Progress) -> Layers:
    training = Training(codebook, settings, seed)
    for step, _ in enumerate(training.steps(), 1):
        progress("training", step, training.total_steps)
    return training.descent.layers()
