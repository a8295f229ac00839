"""Training, the same for one site as for many.

First the sites shape the hidden layer by federated averaging. That alone does badly where each
site has seen a different form of a failure: the average of three models that each know one form
is unsure of all three. So the head is then fitted by Newton's method. Its gradient and curvature
are sums over rows, which makes every step exactly the one that the pooled rows would give.
"""

import logging
from collections.abc import Callable

import numpy as np

from corrobit.errors import InputError
from vendor_node.learning.history import Floats
from vendor_node.learning.scaling import Summary
from vendor_node.learning.steps import HIDDEN, Model, Slope
from vendor_node.learning.task import Task

log = logging.getLogger(__name__)

Mean = Callable[[str, Model, int], Floats]
"""Runs one of `STEPS` with a seed at every site, and averages the results by the sites' rows."""

ROUNDS = 5
_MOST_NEWTON_STEPS = 16
_SETTLED = 0.05
"""The share of the loss that a further step must promise to remove."""
_LEAST_RIDGE = 1e-5


def train(task: Task, summary: Summary, mean: Mean, rounds: int = ROUNDS) -> Model:
    _require_both_kinds(task, summary)
    model = _untrained(summary, task.seed)
    for number in range(rounds):
        log.info("shaping the hidden layer, round %d of %d", number + 1, rounds)
        model = model.with_layers(mean("descend", model, task.seed + number))

    # From zero, where the curvature is at its greatest, Newton's method does not overshoot.
    model = model._replace(head=np.zeros_like(model.head))
    ridge = _LEAST_RIDGE + 1 / summary.rows
    for number in range(_MOST_NEWTON_STEPS):
        log.info("fitting the head, round %d", number + 1)
        model, settled = _newton(model, Slope.of(mean("measure", model, task.seed), model), ridge)
        if settled:
            break
    return model


def _newton(model: Model, slope: Slope, ridge: float) -> tuple[Model, bool]:
    """For each failure, one step from its best stretch. Also whether all have settled."""
    heads, failures = model.heads, model.head.shape[1]
    loss = slope.loss + ridge / 2 * np.square(heads).sum(axis=1)
    best = loss.reshape(-1, failures).argmin(axis=0) * failures + np.arange(failures)
    gradient = slope.gradient[best] + ridge * heads[best]
    curvature = slope.curvature[best] + ridge * np.eye(HIDDEN + 1)
    step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
    promised = (gradient * step).sum(axis=1) / 2
    settled = (promised < _SETTLED * loss[best]).all()
    return model._replace(head=(heads[best] - step).T), bool(settled)


def _require_both_kinds(task: Task, summary: Summary) -> None:
    for failure, failing in zip(task.failures, summary.failing, strict=True):
        if not failing:
            raise InputError(
                f'no reading falls inside a ticket for "{failure}", leaving aside the latest '
                "tickets, which are kept for the check. Check its spelling and the tickets' time "
                "zone, give a longer history, add --lead if they mark only a moment, or leave it "
                "out by naming the others with --failure."
            )
        if failing == summary.rows:
            fix = "Add readings from healthy times, and close the tickets that have no end."
            raise InputError(f'every reading falls inside a ticket for "{failure}". {fix}')


def _untrained(summary: Summary, seed: int) -> Model:
    random = np.random.default_rng(seed)

    def layer(inputs: int, outputs: int) -> Floats:
        limit = (6 / (inputs + outputs)) ** 0.5
        return random.uniform(-limit, limit, (inputs + 1, outputs))

    hidden = layer(len(summary.mean), HIDDEN)
    hidden[-1] = random.normal(0, 0.3, HIDDEN)
    head = layer(HIDDEN, len(summary.failing))
    return Model(summary.mean, summary.spread, summary.boost, hidden, head)
