import pytest
from typer.testing import CliRunner

from corrobit.errors import InputError
from corrobit.times import parse_time
from simulations import pdm
from simulations.cli import app

SPLIT, HORIZON = parse_time("2015-07-01"), 48 * 3600


@pytest.fixture(scope="module")
def events(shared):
    return pdm.read(shared("data/azure-pdm"))


def test_precursors_from_the_first_half_warn_in_the_second(events):
    outcome = pdm.study(events, SPLIT, HORIZON, alone=False)[pdm.TOGETHER]
    assert outcome.signatures == {
        "comp1-warning": ("drives.0",),
        "comp2-warning": ("drives.1", "pumps.0"),
        "comp3-warning": ("pumps.1",),
        "comp4-warning": ("controls.0",),
    }
    total = outcome.scores.warnings.figures()
    assert total["recall"] > 0.99 and total["lead_time"] == 24 * 3600 - 10
    assert outcome.scores.by_failure["comp2-warning"].figures()["precision"] > 0.95


def test_nothing_is_learnt_from_the_second_half(events):
    other = {"error1": "error5", "error5": "error1"}
    swapped = [
        it._replace(kind=other.get(it.kind, it.kind)) if it.time > SPLIT else it for it in events
    ]
    # More of the data lies after the split than before, so a leak would turn the signature round.
    later = [it for it in swapped if SPLIT - 45 * 86_400 < it.time < SPLIT + 90 * 86_400]
    outcome = pdm.study(later, SPLIT, HORIZON, alone=False)[pdm.TOGETHER]
    assert outcome.signatures["comp1-warning"] == ("drives.0",)
    assert outcome.scores.by_failure["comp1-warning"].figures()["recall"] < 0.3


def test_a_split_outside_the_data_is_refused(events):
    with pytest.raises(InputError, match="--split"):
        pdm.study(events, parse_time("2020-01-01"), HORIZON, alone=False)


def test_finding_no_precursor_is_said(tmp_path):
    (tmp_path / "PdM_errors.csv").write_text("datetime,machineID,errorID\n2015-02-01,1,error1")
    failures = [f"2015-{month:02}-10,1,comp1" for month in range(1, 13)]
    (tmp_path / "PdM_failures.csv").write_text("\n".join(["datetime,machineID,failure", *failures]))
    printed = CliRunner().invoke(app, ["pdm", str(tmp_path), "--no-alone"], catch_exceptions=False)
    assert "No precursor was found" in printed.stdout and "simulated" in printed.stdout
