"""A trained dense network, run in numpy so that serving never imports torch."""

import numpy as np

from coordinator.classifier.arrays import Floats

Layers = tuple[tuple[Floats, Floats], ...]
"""Each layer's weights, (inputs, outputs), and biases. A ReLU stands between layers."""


def forward(layers: Layers, inputs: Floats) -> Floats:
    values = inputs
    for weights, biases in layers[:-1]:
        values = np.maximum(values @ weights + biases, 0)
    weights, biases = layers[-1]
    return np.asarray(values @ weights + biases)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
