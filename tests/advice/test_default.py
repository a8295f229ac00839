"""The default method: finding similar cases, and their consensus."""

from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulations.bench.advice.generated import generate
from vendor_node.advice import evaluation
from vendor_node.advice.adviser import Adviser
from vendor_node.advice.cases import Advice, Case, Question, Step
from vendor_node.advice.consensus import after, consensus
from vendor_node.advice.habits import Habits
from vendor_node.advice.scores import lese

CUT = ["OTDR trace", "splice", "power reading"]
HOT = ["visual check", "fan swap"]
SUPPLY = ["load test", "supply swap"]


def techniques(cases, description, **more):
    return [it.technique for it in Adviser(cases).advise(Question(description, **more)).steps]


def plan(letters):
    return tuple(Step("do", letter, "tool") for letter in letters)


@pytest.mark.parametrize(
    ("description", "wanted"),
    [
        ("loss of signal", CUT),
        ("LOS", CUT),
        ("los alarm on port 7", CUT),
        ("SIGNAL LOST", CUT),
        ("lsos of singal", CUT),
        ("Hi, a customer rang this morning about a loss of signal near the depot", CUT),
        ("temp too high", HOT),
        ("the fans are stalling", HOT),
        ("temprature hihg", HOT),
        ("power supply unit", SUPPLY),
        ("volt unstabel", SUPPLY),
        ("pkt drop", ["loopback"]),
        ("intf flaps", ["loopback"]),
    ],
)
def test_it_copes_with_rewording_abbreviations_and_slips(cases, description, wanted):
    assert techniques(cases, description) == wanted


@pytest.mark.parametrize(
    "description",
    [
        "the coffee machine is leaking",
        "invoice sent to the wrong address in the east",
        "high time that somebody mended the office kettle",
        "fibre access node",
        "high latency to Paris",
        "of the",
        "?!",
        "12345",
    ],
)
def test_nothing_similar_gives_no_steps(cases, description):
    for history in cases, generate(300, seed=1), []:
        assert Adviser(history).advise(Question(description)) == Advice()


def test_a_word_such_as_high_makes_nothing_similar_by_itself():
    history = [Case("1", "Temperature high", plan("a")), Case("2", "Loss of signal", plan("b"))]
    assert techniques(history, "high latency") == []
    assert techniques(history, "temperature alarm") == ["a"]


def test_cases_that_were_worked_alike_pool_their_words(cases):
    texts = "Fan tray failed, chassis overheating", "Shelf too hot, blower stalled"
    for plans, wanted in ("aa", ["a"]), ("ab", []):
        history = cases + [Case("", text, plan(it)) for text, it in zip(texts, plans, strict=True)]
        assert techniques(history, "shelf overheatng since Monday") == wanted


def test_it_names_the_cases_that_it_rests_on_and_takes_their_usual_equipment(cases):
    advice = Adviser(cases).advise(Question("loss of signal"))
    assert {case.id for case, _ in advice.cases} == {"T1", "T3", "T5"}
    assert advice.steps == cases[0].plan


def test_a_failure_id_or_evidence_alone_finds_cases(cases):
    assert techniques(cases, "Shelf too warm", failure="2") == HOT
    assert techniques(cases, "", evidence="%ENV-2-FAN: slot=3 rpm=0 fan stalled") == HOT


def test_the_later_of_two_equal_cases_wins():
    old, new = (Case(it, "laser dead", (Step("Repair", "swap", it),)) for it in ("old", "new"))
    assert Adviser([old, new]).advise(Question("laser dead")).steps == new.plan


def test_text_without_spaces_is_matched_by_its_characters():
    history = [Case("1", "光信号丢失", plan("a")), Case("2", "风扇故障", plan("b"))]
    assert techniques(history, "信号丢失告警") == ["a"]


def test_it_continues_from_what_is_done_along_the_cases_that_did_the_same():
    history = [Case(str(n), "laser dead", plan(it)) for n, it in enumerate(["abc"] * 3 + ["xyz"])]
    assert techniques(history, "laser dead", done=plan("a")) == ["b", "c"]
    assert techniques(history, "laser dead", done=plan("x")) == ["y", "z"]
    finished = Adviser(history).advise(Question("laser dead", done=plan("abc")))
    assert finished.cases and not finished.steps


@pytest.mark.parametrize(
    ("whole", "done", "left"),
    [("abca", "a", "bca"), ("abcd", "ca", "d"), ("abca", "abc", "a"), ("ab", "x", "ab")],
)
def test_what_is_left_of_a_plan(whole, done, left):
    assert after(plan(whole), plan(done)) == plan(left)


def test_the_consensus_may_be_a_plan_that_no_case_had():
    assert consensus([(plan(it), 1) for it in ("xabc", "aybc", "abcz")]) == plan("abc")


steps = st.builds(Step, *[st.sampled_from(["a", "b", "c"])] * 3)
texts = st.lists(st.sampled_from(["fan", "fans", "hot", "LOS", "of", "7"])).map(" ".join)
histories = st.lists(
    st.builds(Case, st.just(""), texts, st.lists(steps, min_size=1, max_size=6).map(tuple))
)


@given(histories, texts | st.text(), st.lists(steps, max_size=2).map(tuple))
def test_every_step_is_one_of_a_case_that_it_names(history, description, done):
    advice = Adviser(history).advise(Question(description, done=done))
    assert set(advice.steps) <= {step for case, _ in advice.cases for step in case.plan}
    assert all(0 < similarity < 1.001 for _, similarity in advice.cases)
    assert done or bool(advice.steps) == bool(advice.cases)


def test_it_beats_the_commonest_plan_and_its_own_nearest_case():
    known, later = evaluation.split(generate(600, seed=2))
    scores = evaluation.evaluate(evaluation.methods(known, None, 0, 0), later)
    adviser = Adviser(known)
    found = [(it.plan, adviser.advise(Question(it.description)).cases) for it in later]
    nearest = fmean(lese(plan, cases[0][0].plan if cases else (), 3) for plan, cases in found)
    assert scores["default"]["lese_3"] > nearest > 2 * scores["commonest"]["lese_3"]


def test_a_sites_instruments_are_chosen_though_most_similar_cases_are_from_elsewhere():
    def case(fault, site):
        return Case("", f"{fault} {site}", (Step("do", fault, ""), Step("do", "measure", site)))

    faults = "laser", "fan", "card", "link"
    history = [case(fault, site) for fault in faults for site in ("Lyon", "Porto")] * 5
    history += [case("battery", site) for site in ["Lyon"] * 8 + ["Porto"]]
    assert Adviser(history).advise(Question("battery Porto")).steps == history[-1].plan


def test_only_a_word_with_a_taste_in_equipment_has_a_say_in_it():
    history = generate(300, seed=100)
    words = "Lyon", "urgent", "customer", "morning"
    uses = {word: [n for n, it in enumerate(history) if word in it.description] for word in words}
    habits = Habits(history, uses)
    assert [word for word in words if habits.of(word).equipment] == ["Lyon"]


def test_a_words_habits_carry_over_to_a_fault_that_it_never_came_with():
    def case(text, letters):
        return Case("", text, plan(letters))

    faults = {"laser": "mab", "fan": "mcd", "card": "mef", "link": "mgh"}
    history = [case(text, letters) for text, letters in faults.items()] * 10
    history += [case(f"{it} flooded", "z" + faults[it]) for it in list(faults)[1:]] * 3
    assert techniques(history, "laser flooded") == list("zmab")
