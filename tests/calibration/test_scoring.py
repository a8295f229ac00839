import pytest

from coordinator.learning.scoring import score
from coordinator.learning.truth import Case, Truth
from corrobit.errors import InputError
from tests.calibration.rig import DAY
from tests.engine.timeline import CUT, START, federation


def scores(line, *tickets, days=2):
    result = line.at(days * DAY).save().backtest()
    truth = Truth.of(Case(scope, START + at, START + at, id) for scope, at, id in tickets)
    return score(federation(), result.after, truth, result.start, result.end)


def test_precision_recall_lead_time_and_false_pages(line):
    line.pulse(1000, "span", *CUT).pulse(9000, "spur", *CUT).pulse(20_000, "span", *CUT)
    line.pulse(30_000, "span", *CUT)
    found = scores(line, ("span", 1300, 1), ("span", 9000, 1), ("span", DAY, 1))
    assert found.by_failure["cut"].figures() == {
        "tickets": 3,
        "alarms": 4,
        "precision": 1 / 4,
        "recall": 1 / 3,
        "lead_time": 290,
        "false_pages_per_day": 1.5,
    }


def test_a_symptom_that_its_cause_explains_is_no_false_alarm(line):
    line.at(990).set("east", "power.0", "power.1").pulse(1000, "span", *CUT)
    total = scores(line, ("east", 1000, 3)).failures
    assert (total.alarms, total.right, total.false_pages) == (1, 1, [])


def test_a_warning_is_right_only_ahead_of_its_failure_and_within_the_horizon(line):
    line.pulse(DAY, "span", "optical.1").pulse(10 * DAY, "span", "optical.1")
    line.pulse(12 * DAY, "spur", "optical.1")
    found = scores(line, ("span", 11 * DAY, 1), ("spur", 12 * DAY, 1), ("east", 0, 2), days=13)
    assert (found.warnings.alarms, found.warnings.right) == (3, 1)
    assert (found.warnings.tickets, found.warnings.leads) == (2, [DAY - 10])


def test_pages_from_before_the_tickets_were_kept_are_not_false(line):
    line.pulse(DAY, "span", *CUT).pulse(20 * DAY, "span", *CUT)
    assert scores(line, ("span", 20 * DAY, 1), days=21).failures.figures()["precision"] == 1


def test_tickets_from_another_time_are_refused(line):
    with pytest.raises(InputError, match="--timezone"):
        scores(line, ("span", 50 * DAY, 1))
