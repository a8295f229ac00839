"""`Classifier`, as a script uses it."""

import numpy as np
import pytest

from coordinator import Classifier, Noise, PaperSettings, Rates
from coordinator.classifier import peeling
from coordinator.classifier.arrays import to_masks
from corrobit.errors import InputError
from simulations.bench.field_task import Task
from simulations.examples.wine import accuracies

TWO = [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]]


@pytest.fixture(scope="module")
def field():
    task = Task(50, 100, 4, seed=11)
    return task, Classifier.train(task.signatures, task.vendor_bits, task.noise)


def test_it_has_under_a_third_of_the_errors_of_the_best_k_of_n_rule(field):
    task, model = field
    rule, test = task.best_k_of_n(task.vectors(10_000)), task.vectors(10_000)
    baseline = test.wrong(rule(test))
    assert test.wrong(model.predict(test.ones, test.known)) < baseline / 3
    assert baseline < test.wrong(task.all_bits(test))


def test_confidence_is_calibrated_and_agrees_with_what_is_named(field):
    task, model = field
    test = task.vectors(10_000)
    chances = model.probabilities(test.ones, test.known)
    assert ((chances >= 0.5) == model.predict(test.ones, test.known)).all()
    for low, high in (0.01, 0.5), (0.5, 0.95), (0.95, 1):
        inside = (low < chances) & (chances <= high)
        assert test.truth[inside].mean() == pytest.approx(chances[inside].mean(), abs=0.15)


def test_every_form_of_input_gets_the_same_answer(field):
    task, model = field
    test = task.vectors(5000)
    named = model.predict(test.ones, test.known)
    assert (model.predict_masks(to_masks(test.ones), to_masks(test.known)) == named).all()
    assert (model.predict(np.asfortranarray(test.ones * 1.0), test.known.tolist()) == named).all()
    assert (model.predict(test.ones | ~test.known, test.known) == named).all()
    for row in range(100):
        assert (model.predict(test.ones[[row]], test.known[[row]]) == named[row]).all()
    assert model.predict(np.zeros((0, 100))).shape == (0, 50)


def test_absent_bits_and_several_signatures():
    absent = [[0, 0, 0, 0, 0, 1], [0] * 6]
    model = Classifier.train(TWO, absent=absent, owners=[0, 0])
    assert model.predict([*TWO, [1, 1, 1, 0, 0, 1]]).tolist() == [[True], [True], [False]]


def test_dense_signatures_past_the_number_that_can_be_weighed(monkeypatch):
    monkeypatch.setattr(peeling, "ENTRIES_WEIGHED", 500)
    random = np.random.default_rng(0)
    signatures = random.random((40, 200)) < 0.6
    model = Classifier.train(signatures)
    worn = signatures & (random.random(signatures.shape) > 0.1)
    assert (model.predict(worn) == np.eye(40)).all()
    assert (model.predict([[1] * 200]) @ signatures).all()


def test_exact_rejects_every_single_flip():
    signatures = np.random.default_rng(0).random((20, 70)) < 0.6
    model = Classifier.train(signatures, vendor_bits=[70], exact=True)
    assert (model.predict(signatures) == np.eye(20)).all()
    assert not model.predict((signatures[:, None] ^ np.eye(70, dtype=bool)).reshape(-1, 70)).any()
    assert not model.predict(signatures, known=~signatures).any()


def test_exclusive_is_the_posterior_and_always_picks_one():
    random = np.random.default_rng(0)
    lost, stray = random.uniform(0.05, 0.4, (2, 2, 6))
    model = Classifier.train(TWO, exclusive=True, rates=Rates(lost, stray))
    ones, known = random.random((2, 200, 6)) < 0.6
    chance = np.where(TWO, 1 - lost, stray)
    likely = np.where(known[:, None], np.where(ones[:, None], chance, 1 - chance), 1).prod(axis=2)
    assert model.probabilities(ones, known) == pytest.approx(likely / likely.sum(1, keepdims=True))
    assert (model.predict(ones, known).sum(axis=1) == 1).all()


def test_rates_are_by_failure_and_change_what_is_named():
    signatures = np.repeat(np.eye(3, dtype=bool), 6, axis=1)
    halves = signatures & (np.arange(18) % 6 < 3)
    lost = np.full((2, 18), 0.01)
    lost[1, np.arange(18) % 6 >= 3] = 0.8
    model = Classifier.train(signatures, owners=[1, 0, 1], rates=Rates(lost, 0.01))
    assert model.predict(halves).tolist() == [[False, True], [False, False], [False, True]]


def test_estimated_rates_approach_the_true_ones():
    random = np.random.default_rng(0)
    lost, stray = random.uniform(0.05, 0.4, (2, 2, 6))
    labels, own = random.integers(2, size=20_000), np.array(TWO, bool)
    ones = random.random((20_000, 6)) < np.where(own, 1 - lost, stray)[labels]
    known = random.random(ones.shape) < 0.7
    rates = Rates.estimate(TWO, ones & known, labels, known)
    assert rates.lost[own] == pytest.approx(lost[own], abs=0.02)
    assert rates.stray[~own] == pytest.approx(stray[~own], abs=0.02)


def test_an_example_of_one_signature_is_no_loss_of_its_failure_s_other():
    assert Rates.estimate(TWO, TWO * 50, [0] * 100, owners=[0, 0]).lost.max() < 0.01


def test_wine_beats_the_nearest_signature_on_held_out_rows():
    splits = [accuracies(seed) for seed in range(10)]
    mean = {name: np.mean([split[name] for split in splits]) for name in splits[0]}
    assert mean["exclusive"] >= max(0.91, mean["nearest signature"])
    assert mean["exact"] < 0.02


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"signatures": [1, 0]}, "shape"),
        ({"signatures": [[1, 0], [1]]}, "different lengths"),
        ({"signatures": [[1, 2]]}, "holds 2"),
        ({"signatures": [[1, np.nan]]}, "holds nan"),
        ({"signatures": [["1", "0"]]}, "not numbers"),
        ({"signatures": [[1, 0], [0, 0]]}, "a 1 in every row"),
        ({"vendor_bits": [2, 2]}, "add up to 6"),
        ({"absent": TWO}, "none of its own bits"),
        ({"owners": [0, 2]}, "no gap"),
        ({"rates": Rates([0.1, 0.2], 0.01)}, "broadcast to"),
        ({"rates": Rates(0.1, 1.5)}, "from 0 to 1"),
        ({"seed": -1}, "seed"),
        ({"exact": True, "paper": PaperSettings()}, "Choose one"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        Classifier.train(**{"signatures": TWO} | arguments)


def test_bad_vectors_are_explained():
    model = Classifier.train(TWO, noise=Noise(lost="20%"), exact=True)
    with pytest.raises(InputError, match=r"Give \(rows, 6\)"):
        model.predict([[1, 0]])
    with pytest.raises(InputError, match="known has 1 rows"):
        model.predict(TWO, [[1] * 6])
    with pytest.raises(InputError, match="wider than"):
        model.predict_masks([1 << 6], [63])


def test_it_takes_values_as_numpy_and_data_frames_hold_them():
    model = Classifier.train(TWO, noise={"lost": 0.2}, seed=np.int64(1))
    assert model.recipe.channel.noise == Noise(lost=0.2)
    assert (model.predict_masks(np.array([0b000111, 0b111000])) == np.eye(2)).all()
    gappy = np.array([[1, 1, np.nan, 0, 0, np.nan]])
    assert model.predict(gappy, ~np.isnan(gappy)).tolist() == [[True, False]]
    for empty in gappy, [[1, 1, None, 0, 0, None]]:
        assert (model.probabilities(empty) == model.probabilities(gappy, ~np.isnan(gappy))).all()
    with pytest.raises(InputError, match="holds nan"):
        model.predict(gappy, [[1, 1, 0, 1, 1, 1]])
    with pytest.raises(InputError, match="seed is None"):
        Classifier.train(TWO, seed=None)
