"""Weights, judgements and the shape-preserving filter."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coordinator import priority
from coordinator.priority.ahp import analyse
from corrobit.errors import InputError
from tests.classifier.federations import federation

FAILURES = {
    "x": {"signatures": "a.0", "severity": "critical"},
    "y": {"signatures": "a.1", "severity": "major"},
    "z": {"signatures": "a.2", "severity": "info"},
}


def papers_loop(values, delta):
    """Steps 3 to 6 of section 4.5, in exact arithmetic."""
    while True:
        top = values.index(max(values))
        new = [value - delta if at == top else value + delta for at, value in enumerate(values)]
        if any(value >= new[top] for at, value in enumerate(new) if at != top):
            return values
        values = new


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=8), st.integers(1, 100))
def test_the_filter_is_the_papers_loop(thousandths, step):
    expected = papers_loop([Fraction(n, 1000) for n in thousandths], Fraction(step, 1000))
    filtered = priority.shape_filter(np.divide(thousandths, 1000), step / 1000)
    assert filtered == pytest.approx([float(value) for value in expected], abs=1e-9)


def test_the_filter_keeps_the_order():
    random = np.random.default_rng(0)
    for _ in range(200):
        values = random.dirichlet(np.ones(20))
        assert (priority.shape_filter(values, 1e-5).argsort() == values.argsort()).all()


def weights(**priorities):
    return list(priority.weights(federation(FAILURES, priorities=priorities)).values())


def test_weights_by_severity_as_given_and_by_judgement():
    assert weights() == pytest.approx(np.array([16, 8, 1]) / 25)
    assert weights(weights={"z": 6, "y": "3"}) == pytest.approx([0.1, 0.3, 0.6])
    assert weights(judgements={"x": {"y": "3/5"}, "z": {"y": "2:5"}}) == pytest.approx(
        [0.3, 0.5, 0.2]
    )


def test_severity_places_the_failures_that_no_judgement_links():
    x, y, z = weights(judgements={"y": {"x": 4}})
    assert y / x == pytest.approx(4) and z < x


def test_a_full_matrix_gives_the_power_method_s_vector_and_saaty_s_ratio():
    matrix, judgements = np.ones((5, 5)), {}
    for (i, j), ratio in zip(
        itertools.combinations(range(5), 2), [2, 3, 1, 5, 4, 1, 2, 0.2, 3, 7], strict=True
    ):
        matrix[i, j], matrix[j, i] = ratio, 1 / ratio
        judgements.setdefault(str(i), {})[str(j)] = ratio
    vector = np.ones(5)
    for _ in range(200):
        vector = matrix @ vector / (matrix @ vector).sum()
    (group,) = analyse(judgements)
    assert list(group.weights.values()) == pytest.approx(vector)
    assert group.consistency_ratio == pytest.approx(((matrix @ vector).sum() - 5) / 4 / 1.12)


def test_the_odd_judgement_clashes_most():
    judgements = {str(i): {str(j): i / j for j in range(i + 1, 7)} for i in range(1, 6)}
    assert analyse(judgements)[0].clashes == ()
    judgements["2"]["5"] = 9
    (group,) = analyse(judgements)
    assert (group.clashes[0].first, group.clashes[0].second) == ("2", "5")
    assert group.consistency_ratio > 0.1


@pytest.mark.parametrize(
    ("priorities", "message"),
    [
        ({"judgements": {"x": {"y": "3/0"}}}, "not a ratio"),
        ({"judgements": {"x": {"y": -1}}}, "greater than"),
        ({"judgements": {"x": {"y": 2}, "y": {"x": 2}}}, "Keep one"),
        ({"judgements": {"x": {"yy": 2}}}, 'Did you mean "y"'),
        ({"judgements": {"x": {"y": 2}}, "weights": {"x": 1}}, "cannot go with"),
    ],
)
def test_bad_priorities_are_explained(priorities, message):
    with pytest.raises(InputError, match=message):
        weights(**priorities)
