import json
import random
import subprocess
import sys

import pytest

from corrobit.errors import InputError
from tests.node.rig import Rig, write_node
from tests.node.test_docs import examples
from vendor_node import NodeSettings
from vendor_node.live.state import State
from vendor_node.supervision import pupil
from vendor_node.supervision.desk import Desk

HOUR = 3600
WORN = "worn: {bit: 0, learned: [shake, heat], %s}"
ENDLESS = pytest.param("worn-" + "9" * 5000, id="endless")


class Floor:
    """One machine with a reading an hour. It is broken when it shakes above 55."""

    def __init__(self, folder, settings="", others="", detector=WORN):
        self.rig = Rig.of(folder, f"{detector % settings}\n{others}")
        self.desk, self.hour = Desk(self.rig.monitor.attendants), 0
        self.random = random.Random(0)

    def run(self, hours=1, shake=40, answering=True):
        for _ in range(hours):
            self.hour += 1
            noisy = {"shake": self.random.gauss(shake, 2), "heat": self.random.gauss(60, 3)}
            self.rig.read(self.hour * HOUR, **noisy)
            for it in self.open() if answering else ():
                self.answer(it, "broken" if it["readings"]["shake"] > 55 else "healthy")
        return self.rig.bit()

    def open(self):
        return self.desk.questions(answered=False)

    def answer(self, question, reply):
        self.desk.answer(question["question"], reply, self.rig.now)
        self.rig.monitor.advance(self.rig.now)

    def trained(self):
        for _ in range(4):
            self.run(60)
            self.run(8, shake=70)
        self.run(30)
        return self

    def restarted(self, folder, **changes):
        state, after = State.in_memory(), Floor(folder, **changes)
        self.desk.save(state.db)
        after.desk.load(state.db)
        state.db.close()
        after.hour = self.hour
        return after


def test_with_no_answers_the_bit_stays_unknown_and_readings_go_on(tmp_path):
    floor = Floor(tmp_path)
    assert {floor.run(shake=it, answering=False) for it in [40] * 100 + [70] * 10} == {None}
    assert 3 < len(floor.open()) <= 80 / 6 + 2


def test_an_open_question_holds_back_its_like_but_not_a_fault(tmp_path):
    floor = Floor(tmp_path)
    floor.run(33, answering=False)
    assert len(floor.open()) == 1
    floor.run(2, shake=70, answering=False)
    assert [it["readings"]["shake"] > 55 for it in floor.open()] == [False, True]


def test_the_first_questions_leave_budget_for_a_first_fault(tmp_path):
    floor = Floor(tmp_path)
    for number in range(40):
        floor.rig.monitor.attendants["worn"].pupil.see(
            (f"m{number}", ""), {"shake": 40 + number % 5, "heat": 60 + number % 3}, [], 0, 0
        )
    assert len(floor.open()) == 5
    for question in floor.open():
        floor.answer(question, "healthy")
    floor.run(shake=70, answering=False)
    assert [it["readings"]["shake"] > 55 for it in floor.open()] == [True]


def test_one_answer_speaks_for_its_own_component_alone(tmp_path):
    floor = Floor(tmp_path)
    floor.run(30, answering=False)
    floor.answer(*floor.open(), "broken")
    assert floor.rig.bit() == 1
    assert floor.run(shake=70, answering=False) is None


def test_a_question_lists_its_readings_in_the_order_of_the_settings(tmp_path):
    floor = Floor(tmp_path, detector="worn: {bit: 0, learned: [heat, shake], %s}")
    floor.run(30, answering=False)
    assert [list(it["readings"]) for it in floor.open()] == [["heat", "shake"]]


def test_it_calls_nothing_broken_before_it_has_been_shown_a_fault(tmp_path):
    floor = Floor(tmp_path)
    assert floor.run(100) == 0
    assert floor.run(shake=70, answering=False) is None


@pytest.mark.parametrize("settings", ["", "learner: XCSF", "anomaly: true"])
def test_it_learns_a_fault_and_knows_it_after_a_restart(tmp_path, settings):
    before = Floor(tmp_path, settings).trained()
    after = before.restarted(tmp_path, settings=settings)
    assert after.desk.questions(True) == before.desk.questions(True)
    for floor in (before, after):
        assert [floor.run(shake=it, answering=False) for it in (40, 70, 40)] == [0, 1, 0]


def test_late_answers_teach_and_a_correction_undoes_a_wrong_one(tmp_path):
    floor = Floor(tmp_path)
    floor.run(100, answering=False)
    floor.run(20, shake=70, answering=False)
    faults = [it for it in floor.open() if it["readings"]["shake"] > 55]
    for question in reversed(floor.open()):
        floor.answer(question, "healthy")
    assert floor.rig.bit() == 0
    for question in faults:
        floor.answer(question, "broken")
    assert floor.rig.bit() == 1
    assert floor.run(answering=False) == 0


def test_a_lasting_fault_does_not_become_normal(tmp_path):
    floor = Floor(tmp_path).trained()
    assert {floor.run(shake=70, answering=False) for _ in range(800)} == {1}


@pytest.mark.parametrize("missing", [None, float("inf"), 1e300])
def test_a_reading_with_no_usable_value_makes_the_bit_unknown(tmp_path, missing):
    floor = Floor(tmp_path).trained()
    assert floor.rig.read(floor.hour * HOUR + 1, shake=missing, heat=60).bit() is None
    assert floor.run() == 0


def test_metrics_that_never_move_can_be_learned_from(tmp_path):
    floor = Floor(tmp_path)
    for hour, shake in enumerate(([0] * 50 + [99] * 3) * 3):
        floor.rig.read(hour * HOUR, shake=shake, heat=20)
        for it in floor.open():
            floor.answer(it, "broken" if shake else "healthy")
    assert floor.rig.bit() == 1
    assert floor.rig.read(200 * HOUR, shake=0, heat=20).bit() == 0


def test_triggers_are_read_for_the_component_or_its_scope(tmp_path):
    others = (
        "slow: {metric: parts, below: 80}\n"
        "line: {metric: total, below: 400}\n"
        "report: {log: 'complaint (?P<instance>\\d+)', hold: 1d}\n"
        "either: {any: [slow, line]}"
    )
    floor = Floor(tmp_path, "triggers: [slow, report, either], scope_triggers: line", others)
    floor.run(40, answering=False)

    def triggers():
        floor.hour += 7
        floor.run(shake=70, answering=False)
        return set(floor.open()[-1]["triggers"])

    floor.rig.read(floor.hour * HOUR, "r2", parts=10, total=10).line("complaint 7", "r2")
    assert triggers() == {"line", "either"}
    floor.rig.read(floor.hour * HOUR, "r2", total=500).read(floor.hour * HOUR, parts=10)
    floor.rig.line("complaint 8")
    assert triggers() == {"slow", "report", "either"}


def test_answers_outlive_a_change_of_metrics(tmp_path):
    floor = Floor(tmp_path).trained()
    floor = floor.restarted(tmp_path, detector="worn: {bit: 0, learned: shake, %s}")
    assert floor.run(30, answering=False) == 0
    assert floor.run(shake=70, answering=False) == 1


def test_unanswered_questions_do_not_crowd_out_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(pupil, "MAX_UNANSWERED", 5)
    floor = Floor(tmp_path).trained()
    answered = floor.desk.questions(True)
    floor.run(400, answering=False)
    assert len(floor.open()) == 5
    assert floor.desk.questions(True)[:-5] == answered


def test_a_newer_format_is_refused(tmp_path):
    learner = Floor(tmp_path).trained().rig.monitor.attendants["worn"].pupil
    saved = json.loads(json.dumps(learner.dump(), allow_nan=False))
    with pytest.raises(InputError, match="has format 2"):
        learner.restore(saved | {"format": 2})


@pytest.mark.parametrize("name", ["", "worn", "worn-", "worn-0", "worn-x", "torn-1", ENDLESS])
def test_an_unknown_question_is_refused(tmp_path, name):
    floor = Floor(tmp_path)
    floor.run(31)
    with pytest.raises(InputError, match="is no question"):
        floor.answer({"question": name}, "broken")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("learned: [a, A]", 'names "a" twice'),
        ("learned: a, triggers: absent", "no detector"),
        ("learned: a, triggers: worn", "relies on itself"),
        ("learned: 'a, b'", r"needs brackets: \[a, b\]"),
        ("learned: []", "names no metric"),
        ("learned: a, budget: 0", "budget"),
    ],
)
def test_a_wrong_entry_is_explained(tmp_path, entry, message):
    with pytest.raises(InputError, match=message):
        NodeSettings.load(write_node(tmp_path, f"worn: {{bit: 0, {entry}}}"))


def test_the_documented_example_loads(tmp_path):
    rig = Rig.of(tmp_path, examples("learned.md")[0])
    assert list(rig.monitor.attendants) == ["bearing"]


@pytest.mark.parametrize(
    ("entry", "loaded"),
    [("metric: a, above: 1", []), ("learned: a", ["numpy", "vendor_node.supervision"])],
)
def test_a_node_imports_only_what_its_detectors_need(tmp_path, entry, loaded):
    probe = """
import sys, vendor_node.cli, vendor_node.live.runner as it
it.LastingMonitor(it.NodeSettings.load(sys.argv[1]), None)
print(*sorted({"numpy", "sklearn", "vendor_node.supervision"} & {*sys.modules}))
"""
    file = write_node(tmp_path, f"worn: {{bit: 0, {entry}}}")
    assert subprocess.check_output([sys.executable, "-c", probe, file], text=True).split() == loaded
