"""Training the default classifier's head, in numpy.

The head has some 1,700 weights. Importing torch would take longer than most federations' whole
training, and every script, replay and first start would wait for it. `Descent` does the same
arithmetic in torch, for the paper's large networks.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from coordinator.classifier.arrays import Floats, Ints
from coordinator.classifier.network import Layers, glorot

_BETAS, _EPSILON = (0.9, 0.999), 1e-7


class Head:
    """Minimises the cross entropy of a softmax with Adam."""

    def __init__(self, widths: Sequence[int], random: np.random.Generator):
        arrays = [array for layer in glorot(widths, random) for array in layer]
        # The layers are views of one vector, so that Adam takes a few operations in all.
        self._weights = np.concatenate([it.ravel() for it in arrays], dtype=np.float32)
        ends = itertools.accumulate(it.size for it in arrays[:-1])
        parts = zip(np.split(self._weights, list(ends)), arrays, strict=True)
        views = [part.reshape(array.shape) for part, array in parts]
        self.layers: Layers = tuple(zip(views[::2], views[1::2], strict=True))
        self._mean, self._square = np.zeros((2, len(self._weights)), np.float32)
        self._steps = 0

    def step(self, inputs: Floats, labels: Ints, learning_rate: float) -> None:
        gradient, (beta1, beta2) = self._gradient(inputs, labels), _BETAS
        self._steps += 1
        self._mean += (1 - beta1) * (gradient - self._mean)
        self._square += (1 - beta2) * (gradient**2 - self._square)
        stride = learning_rate * (1 - beta2**self._steps) ** 0.5 / (1 - beta1**self._steps)
        self._weights -= stride * self._mean / (np.sqrt(self._square) + _EPSILON)

    def _gradient(self, inputs: Floats, labels: Ints) -> Floats:
        """There are two classes, so the softmax is a logistic of the logits' difference."""
        seen = [inputs]
        for weights, biases in self.layers[:-1]:
            seen.append(np.maximum(seen[-1] @ weights + biases, 0))
        logits = seen[-1] @ self.layers[-1][0] + self.layers[-1][1]
        chance = (1 + np.tanh((logits[:, 1] - logits[:, 0]) / 2)) / 2
        error: Floats = np.outer((chance - labels) / len(labels), [-1, 1]).astype(np.float32)
        parts: list[Floats] = []
        for values, (weights, _) in zip(seen[::-1], self.layers[::-1], strict=True):
            parts += [error.sum(axis=0), (values.T @ error).ravel()]
            if values is not inputs:
                error = error @ weights.T * (values > 0)
        return np.concatenate(parts[::-1])
