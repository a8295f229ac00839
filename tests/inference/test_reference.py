"""The published methods, against brute force on small graphs."""

import itertools
import math

import numpy as np
import pytest

from coordinator.inference.reference import description_length, greedy, local_search
from simulations.bench import probes

SCOPES = 8


def instance(seed):
    random = np.random.default_rng(seed)
    chances = random.uniform(0.02, 0.98, (SCOPES, SCOPES))
    reported = np.arange(SCOPES) < random.integers(1, 4)
    return random.permutation(reported), chances.__getitem__, random.uniform(0.05, 0.7)


def supersets(reported):
    for added in itertools.product([False, True], repeat=int((~reported).sum())):
        failed = reported.copy()
        failed[~reported] = added
        yield failed


def test_the_cost_is_the_published_one():
    chances = np.array([[0.9, 0.5, 0.2], [0.4, 0.8, 0.3], [0.1, 0.6, 0.7]])
    failed, reported = np.array([True, True, False]), np.array([True, False, False])
    prior = (0.9 * 0.5 * 0.8 + 0.4 * 0.8 * 0.7 + 0.1 * 0.6 * 0.3) / 3
    cost = -math.log(math.comb(2, 1) * prior * 0.3**2 * 0.7**2)
    assert description_length(failed, reported, chances.__getitem__, 0.3) == pytest.approx(cost)


@pytest.mark.parametrize("seed", range(20))
def test_greedy_is_within_log_n_of_the_best_and_no_single_step_improves_local_search(seed):
    reported, *_ = problem = instance(seed)
    costs = {it.tobytes(): description_length(it, *problem) for it in supersets(reported)}
    assert costs[greedy(*problem).tobytes()] <= min(costs.values()) + math.log(SCOPES)

    # What the bound rests on: Greedy finds the best pair of a seed and a set.
    def by_best_seed(failed):
        rows = problem[1](np.arange(SCOPES))
        terms = np.where(failed, rows, 1 - rows).prod(axis=1)
        return costs[failed.tobytes()] + math.log(terms.sum() / terms.max())

    assert by_best_seed(greedy(*problem)) == pytest.approx(
        min(map(by_best_seed, supersets(reported)))
    )

    found = local_search(*problem)
    near = [costs[it.tobytes()] for it in supersets(reported) if (it != found).sum() == 1]
    assert costs[found.tobytes()] <= min(near) + 1e-9


def test_the_benchmark_runs():
    cases = probes.run(seed=0, quick=True)
    assert cases["f1"]["ours"] > cases["f1"]["baseline"] > 0.7
    assert cases["seconds"]["baseline"] > 0
