"""The paper's shape-preserving filter (4.5), and the scores that are built on it."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

_CONFIDENCE_DELTA = 0.001


def shape_filter(values: ArrayLike, delta: float) -> NDArray[np.float64]:
    """Lower the largest value and raise the rest, by whole steps of `delta`, while it still leads.

    Each step of the paper's loop closes the gap to the second value by two deltas and changes no
    other gap, so the number of steps is known at the start.
    """
    given = np.array(values, np.float64)
    if len(given) < 2:
        return given
    second, largest = np.partition(given, -2)[-2:]
    # A step that would end in a tie is not taken, even where rounding hides the tie.
    steps = math.ceil(round((largest - second) / (2 * delta), 6)) - 1
    shift = max(0, steps) * delta
    filtered = given + shift
    filtered[given.argmax()] = largest - shift
    return filtered


def papers_scores(
    probabilities: ArrayLike, weights: ArrayLike, probability_delta: float, weight_delta: float
) -> NDArray[np.float64]:
    """Equation 22: both vectors filtered, then multiplied."""
    return shape_filter(probabilities, probability_delta) * shape_filter(weights, weight_delta)


def scores(confidences: ArrayLike, weights: ArrayLike) -> NDArray[np.float64]:
    """The priorities of failures that are all named.

    The weights are not filtered. That would level the two largest, and let the third decimal of a
    confidence put a minor failure ahead of a critical one.
    """
    return shape_filter(confidences, _CONFIDENCE_DELTA) * np.asarray(weights, np.float64)
