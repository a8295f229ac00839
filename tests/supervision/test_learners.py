import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from simulations.bench.supervision import WIDE, trials
from simulations.bench.supervision.factory import MACHINES, factory
from vendor_node.supervision import curves
from vendor_node.supervision.anomaly import Anomaly
from vendor_node.supervision.budget import DAY, Budget
from vendor_node.supervision.learner import Examples
from vendor_node.supervision.limited import LimitedXcsf
from vendor_node.supervision.xcsf import Parameters, Xcsf

NONE = np.zeros(0)


def taught(xcsf, situations, target):
    for situation in situations:
        xcsf.update(situation, xcsf.match(situation), target(situation))
    return xcsf


def test_xcsf_fits_a_bend_that_a_trigger_flips_within_its_population():
    def target(situation):
        return abs(situation[0]) * (1 if situation[1] else -1)

    random = np.random.default_rng(0)
    situations = np.column_stack([random.uniform(-2, 2, 8200), random.integers(2, size=8200)])
    xcsf = taught(Xcsf(1, 1, Parameters(population=200, reach=2)), situations[200:], target)
    misses = [xcsf.predict(it, xcsf.match(it)) - target(it) for it in situations[:200]]
    assert np.abs(misses).mean() < 0.1  # One line for all would miss by 1.
    assert xcsf.rules["copies"].sum() == 200


def test_xcsf_stops_caring_about_a_trigger_that_does_not_matter():
    random = np.random.default_rng(0)
    situations = np.column_stack([random.uniform(-1, 1, 8000), random.integers(2, size=8000)])
    xcsf = Xcsf(1, 1, Parameters(population=100, wildcards=0, breed_every=10))
    rules = taught(xcsf, situations, lambda it: it[0]).rules
    assert rules["copies"][rules["low"][:, 1] < rules["high"][:, 1]].sum() > 80
    assert np.count_nonzero(rules["copies"]) < 40


def test_the_cache_spares_a_question_only_near_an_answer():
    xcsf = LimitedXcsf(1, 0, Parameters())
    xcsf.learn(np.array([1.0]), NONE, True)
    assert xcsf.opinion(np.array([1.1]), NONE, 0.5).worth == 0
    assert xcsf.opinion(np.array([3.0]), NONE, 0.5).worth > 0


def test_the_curves_agree_with_scikit_learn_under_the_same_prior():
    random = np.random.default_rng(0)
    readings, triggers = random.normal(0, 2, (300, 2)), np.zeros((300, 0))
    broken, weights = np.abs(readings[:, 0]) + random.normal(size=300) > 3, random.random(300)
    ours = curves.Curves(2, 0)
    ours._prior[:], ours._firmness[:] = 0, 1
    ours.study(Examples(readings, triggers, broken.tolist(), weights))
    terms = curves._terms(readings, triggers)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-8).fit(terms, broken, weights)
    chances = [ours.opinion(row, NONE, 0.5).chance for row in readings]
    assert chances == pytest.approx(theirs.predict_proba(terms)[:, 1], abs=0.005)


def test_the_svm_flags_what_lies_far_from_the_healthy():
    random, anomaly = np.random.default_rng(0), Anomaly(4)
    for _ in range(3):
        anomaly.learn(random.normal(size=(300, 4)))
    fresh = random.normal(size=(300, 4))
    assert np.mean([anomaly(row) for row in fresh]) < 0.08
    assert np.mean([anomaly(row) for row in fresh + np.array([0, 5, 0, 0])]) > 0.8


@given(
    st.integers(1, 8),
    st.lists(st.tuples(st.floats(0, DAY / 4), st.floats(0, 5), st.booleans()), min_size=20),
)
def test_no_24_hours_hold_more_than_the_budget(a_day, chances):
    budget, now, asked = Budget(), 1e9, []
    for wait, worth, alarm in chances:
        now += wait
        asked += [now] * bool(budget.spend(a_day, worth, alarm, now))
    assert all(late - early >= DAY for early, late in zip(asked, asked[a_day:], strict=False))


def test_a_learner_that_is_sure_is_still_rechecked_but_seldom():
    budget = Budget()
    reasons = [budget.spend(10, 0, False, 1e9 + hour * 3600) for hour in range(240)]
    assert [*filter(None, reasons)] == ["recheck"] * 10


def test_the_default_asks_a_tenth_for_little_more_error():
    stream = factory(500, 2000)
    ours = trials.detector(stream).scores()
    theirs = trials.xcsf_always(stream, WIDE, 0.08, 0).scores()
    assert ours["questions"] <= theirs["questions"] / 10
    assert ours["error"] <= 1.5 * theirs["error"] < 0.2


def test_it_recovers_from_a_drift_without_a_reset():
    stream = factory(500, 2500, drift_at=1000)
    trial, drift = trials.detector(stream), 1000 * MACHINES
    assert trial.scores(slice(drift, drift + 50))["precision"] < 0.2
    assert trial.chances[drift : drift + 50].sum() > 10
    later = trial.scores(slice(drift + 500 * MACHINES, None))
    assert later["error"] < 0.12
    assert later["precision"] > 0.25
