"""The default learner: Bayesian logistic regression, with a bent line for each reading.

The odds of a fault are a sum of one curve a reading and one weight a trigger. The posterior is
Laplace's approximation, whose width says where an answer could still change a verdict.
"""

from math import erfc, exp, log, sqrt

import numpy as np

from vendor_node.supervision.learner import Examples, Opinion
from vendor_node.supervision.scale import Floats

_KNOTS = np.array([0.0, 1.0, 2.0, 3.5])
# Before any answer: faults are rare, and likelier far from the usual or under a trigger.
_BASE, _BASE_DOUBT = -4.0, 2.0
_BENDS, _BEND_DOUBT = np.array([0.0, 0.5, 0.5, 0.0]), 0.7
_TRIGGER, _TRIGGER_DOUBT = 1.0, 2.0
_MOST_ITERATIONS = 50


class Curves:
    def __init__(self, readings: int, triggers: int):
        bends = np.tile(_BENDS, 2 * readings)
        self._prior = np.concatenate([[_BASE], bends, np.full(triggers, _TRIGGER)])
        doubts = np.repeat([_BASE_DOUBT, _BEND_DOUBT, _TRIGGER_DOUBT], [1, len(bends), triggers])
        self._firmness = doubts**-2.0
        self._weights, self._covariance = self._prior, np.diag(doubts**2)

    def opinion(self, readings: Floats, triggers: Floats, cutoff: float) -> Opinion:
        terms = _terms(readings[None], triggers[None])[0]
        odds, doubt = float(terms @ self._weights), sqrt(terms @ self._covariance @ terms)
        overturned = erfc(abs(odds - log(cutoff / (1 - cutoff))) / doubt / sqrt(2)) / 2
        return Opinion(1 / (1 + exp(min(-odds, 500))), overturned * doubt)

    def study(self, examples: Examples) -> None:
        terms, broken = _terms(examples.readings, examples.triggers), np.array(examples.broken)

        def loss(weights: Floats) -> float:
            odds = terms @ weights
            misfit = examples.weights @ (np.logaddexp(0, odds) - broken * odds)
            return float(misfit + self._firmness @ (weights - self._prior) ** 2 / 2)

        weights = self._weights
        for _ in range(_MOST_ITERATIONS):
            chances = (1 + np.tanh(terms @ weights / 2)) / 2
            slope = (examples.weights * (chances - broken)) @ terms
            slope += self._firmness * (weights - self._prior)
            bend = (terms.T * (examples.weights * chances * (1 - chances))) @ terms
            bend += np.diag(self._firmness)
            step = np.linalg.solve(bend, slope)
            if step @ slope < 1e-4:
                break
            # Newton's full step can overshoot where the answers are nearly separable.
            before = loss(weights)
            while loss(weights - step) > before:
                step /= 2
            weights = weights - step
        self._weights, self._covariance = weights, np.linalg.inv(bend)


def _terms(readings: Floats, triggers: Floats) -> Floats:
    sides = np.concatenate([readings, -readings], axis=1)
    bends = np.maximum(sides[:, :, None] - _KNOTS, 0).reshape(-1, sides.shape[1] * len(_KNOTS))
    return np.concatenate([np.ones((len(readings), 1)), bends, triggers], axis=1)
