"""The paper's recipe, and the experiments that reproduce it."""

import json

import numpy as np
import pytest

from coordinator import PaperSettings
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.paper import DataSet, choose, to_inputs
from coordinator.classifier.progress import quietly
from simulations.bench import field
from simulations.paper import prioritising, sweeps, timing
from simulations.paper.trial import TABLE_2, TENTH_OF_TABLE_3, trial
from tests.support import run


@pytest.mark.parametrize(
    ("equation", "tolerance"), [(18, 1e-5), (20, 2e-4), (21, 1e-5), (22, 1e-4)]
)
def test_the_equations_of_section_5_11(equation, tolerance):
    printed = prioritising.EQUATIONS[equation]
    assert prioritising.equations()[equation] == pytest.approx(printed, abs=tolerance)


def test_the_paper_turns_f3_into_f5_and_the_default_does_not():
    assert prioritising.named(prioritising.as_printed()) == "F5"
    assert prioritising.named(prioritising.trained("default", seed=0)) == "F3"


def test_the_data_is_half_repeated_signatures_and_half_their_invalid_offspring():
    signatures = np.random.default_rng(0).random((5, 6)) < 0.6
    data = DataSet(Codebook.of(signatures), PaperSettings(samples=1000, batch=900), seed=0)
    (ones, labels), (_, held_out) = data.vectors(0), data.vectors(1)
    assert np.bincount([*labels, *held_out]).tolist() == [100] * 5 + [500]
    assert len(held_out) == 100
    valid = labels < 5
    assert (ones[valid] == signatures[labels[valid]]).all()
    assert not (ones[~valid, None] == signatures).all(axis=2).any()
    crossed = np.array([[*a[:3], *b[3:]] for a in signatures for b in signatures])
    assert ((ones[~valid, None] != crossed).sum(axis=2) == 1).any(axis=1).all()


def test_bits_are_mapped_to_ranges_and_scaled():
    ones = np.array([[1, 0, 0, 1]], bool)
    inputs = to_inputs(ones, np.array([[0.0, 0.0, 1.0, 1.0]]), PaperSettings())
    assert inputs[0] == pytest.approx((np.array([5, 1.5, 2.5, 40]) - 1.5) / 38.5)


def test_below_the_threshold_a_vector_is_invalid():
    chances = np.array([[0.6, 0.3, 0.1], [0.1, 0.8, 0.1]])
    assert choose(chances, 0.5).tolist() == [0, 1]
    assert choose(chances, 0.75).tolist() == [2, 1]


def test_the_network_learns_from_more_data():
    few, many = trial(TABLE_2, 0), trial(TABLE_2.using(samples=3000), 0)
    assert many.error < 0.03 < few.error
    assert many.losses[-1] < many.losses[0] / 10
    assert many.exact_error == 0


def test_exact_makes_no_error_where_the_cost_is_compared():
    report = timing.report(TENTH_OF_TABLE_3, 0, quietly)
    assert "made 0 errors on 10,000 fresh vectors" in report.notes[1]


def test_the_full_run_has_table_3():
    setup = sweeps.sweeps(full=True)["5.9"].setups[5]
    assert (setup.failures, setup.events, setup.settings.samples) == (1000, 3000, 100_000)


def test_the_command_gives_tables_and_plots(tmp_path):
    done = run("corrobit-sim", "paper", "5.1", "--quick", "--json", "--plots", tmp_path)
    assert [row[:2] for row in json.loads(done.stdout)["rows"]] == [[5, 28], [50, 24], [100, 29]]
    assert (tmp_path / "5.1.png").read_bytes().startswith(b"\x89PNG")
    assert "is no section" in run("corrobit-sim", "paper", "6", code=2).stderr


def test_the_field_benchmark_beats_every_baseline(monkeypatch):
    monkeypatch.setattr(field, "QUICK_SIZES", [(20, 48, 4)])
    cases = field.run(seed=0, quick=True)
    assert len(cases) == 6
    assert all(0 < case["ours"] < case["baseline"] for case in cases.values())
