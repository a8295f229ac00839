"""The naming rules, as the engine meets them."""

import itertools
import random

import numpy as np
import pytest

from coordinator import Classifier
from coordinator.classifier.namer import Namer, recipe_of
from coordinator.classifier.vectors import Vector
from coordinator.classifier.verdict import judge, judge_all
from corrobit.bits import numbers_in
from tests.classifier.federations import federation, masks, named

METRO = {
    "cut": {"signatures": "a.0 b.0 b.1", "kind": "span", "severity": "critical"},
    "mains": {"signatures": "c.0", "kind": "site"},
    "dark": {"signatures": "c.0 c.1", "kind": "site", "severity": "critical"},
    "card": {"signatures": "a.1 b.2 !c.2 | a.2 a.3 b.3 c.3", "severity": "minor"},
}
LEOPARD = {"a": 1, "b": 1, "c": 1}


@pytest.fixture(scope="module")
def metro():
    return Namer.for_federation(federation(METRO))


def with_head(federation, verdict):
    """A namer whose head says the same of every pick, or anything at all for a verdict of 0."""
    weights = np.random.default_rng(0).normal(size=(19, 2)) * (verdict == 0)
    head = ((weights, np.array([0.0, 50.0 * verdict])),)
    return Namer(federation, Classifier(recipe_of(federation), head))


def random_federation(seed, **more):
    dice = random.Random(seed)
    bits = [f"{vendor}.{n}" for vendor in "abc" for n in range(3)]

    def signature():
        *present, other = dice.sample(bits, dice.randint(2, 6))
        return " ".join(present + [f"!{other}"] * (dice.random() < 0.3))

    failures = {
        f"f{n}": {
            "signatures": "|".join(signature() for _ in range(dice.randint(1, 2))),
            "kind": dice.choice([None, None, "site", "span"]),
        }
        for n in range(dice.randint(2, 8))
    }
    weights = {name: 10 ** dice.uniform(-5, 5) for name in failures}
    return federation(failures, dict.fromkeys("abc", 3), priorities={"weights": weights}, **more)


@pytest.mark.parametrize(
    ("ones", "unknown", "kind", "expected"),
    [
        ("", "", None, []),
        ("a.0 b.0 b.1", "", "span", ["cut"]),
        ("a.0 b.0 b.1", "", "site", []),
        ("b.0 b.1", "a.0 a.1 a.2 a.3", "span", ["cut?"]),
        ("a.0", "b.0 b.1", "span", []),
        ("c.0", "", "site", ["mains"]),
        ("c.0", "c.1", "site", ["mains"]),
        ("c.0 c.1", "", "site", ["dark"]),
        ("a.1 b.2", "", "span", ["card"]),
        ("a.1 b.2", "c.2", "span", ["card"]),
        ("a.1 b.2 c.2", "", "span", []),
        ("a.2 a.3 b.3", "", "span", ["card?"]),
        ("a.2 a.3", "b.0 b.1 b.2 b.3 c.3", "span", ["card?"]),
        ("a.1 b.2 a.2 a.3 b.3", "", "span", ["card"]),
        ("a.1 b.2 a.0 b.0", "", "span", ["cut?", "card"]),
    ],
)
def test_what_is_named(metro, ones, unknown, kind, expected):
    assert named(metro, ones, unknown, kind) == expected


def test_a_failure_is_shown_by_the_signature_that_it_owes_to_no_other():
    namer = with_head(federation({"big": "a.0 a.1", "either": "a.0 | b.0 b.1 b.2"}), 1)
    assert sorted(named(namer, "a.0 a.1 b.0 b.1")) == ["big", "either?"]
    assert named(namer, "a.0 b.0 b.1") == ["either"]
    assert judge(namer, *masks(namer, "a.0 b.0 b.1")).unexplained == 0


def test_a_bit_out_of_time_does_not_count(metro):
    cut, b0, b1 = 0, 1 << 4, 1 << 5
    assert named(metro, "a.0 b.0 b.1", ignored=((cut, b1),)) == ["cut?"]
    assert named(metro, "a.0 b.0 b.1", ignored=((cut, b0 | b1),)) == []


@pytest.mark.parametrize("strays", ["", "c.2", "c.1 c.2 c.3"])
def test_two_bits_of_three_are_named_whatever_the_head_learnt(strays):
    namer = with_head(federation(METRO), -1)
    for pair in itertools.combinations(["a.0", "b.0", "b.1"], 2):
        assert named(namer, f"{' '.join(pair)} {strays}") == ["cut?"]


@pytest.mark.parametrize(
    "leopard",
    [
        federation({"jungle": "a.0 b.0 !c.0", "city": "a.0 c.0 !b.0"}, LEOPARD),
        federation({"jungle": "a.0 b.0", "city": "a.0 c.0"}, LEOPARD, classifier="exact"),
        federation({"jungle": "a.0 b.0", "city": "a.0 c.0"}, LEOPARD, classifier="paper"),
    ],
    ids=["absent", "exact", "paper"],
)
def test_the_leopard_is_two_vectors_of_eight(leopard):
    namer = Namer.for_federation(leopard)
    found = {ones: named(namer, " ".join(leopard.layout.names(ones))) for ones in range(8)}
    assert {ones: it for ones, it in found.items() if it} == {0b011: ["jungle"], 0b101: ["city"]}


@pytest.mark.parametrize("verdict", [-1, 0, 1])
@pytest.mark.parametrize("seed", range(12))
def test_no_head_weight_or_noise_can_break_the_promises(seed, verdict):
    noise = [{}, {"lost": 0, "stray": 0, "novel": 0}, {"lost": 0.9, "stray": 0.9}][seed % 3]
    made = random_federation(seed, noise=noise)
    namer, dice = with_head(made, verdict), random.Random(seed)
    for _ in range(150):
        ones, known = dice.getrandbits(9), dice.getrandbits(9) | dice.getrandbits(9)
        kind = dice.choice([None, "site"])
        ignored = {dice.randrange(len(made.signatures)): dice.getrandbits(9)}
        namings = namer.name(ones, known, kind, tuple(ignored.items()))
        # Nothing under an unknown bit is evidence.
        assert namings == namer.name(ones ^ 511 & ~known, known, kind, tuple(ignored.items()))

        ones &= known
        seen = {it: ones & it.present & ~ignored.get(it.index, 0) for it in made.signatures}
        allowed = [
            it
            for it in made.signatures
            if made.failures[it.failure].occurs_at(kind) and not ones & it.absent
        ]
        names = {naming.failure.name for naming in namings}
        for naming in namings:
            assert naming.signature in allowed
            assert naming.seen == seen[naming.signature]
            assert naming.seen == naming.signature.present or naming.seen.bit_count() >= 2
            for other in namings:
                assert other is naming or naming.seen & ~other.seen
        accounted = {bit for it in allowed if it.failure in names for bit in numbers_in(seen[it])}
        for signature in allowed:
            if seen[signature] == signature.present:
                assert set(signature.sequence) <= accounted


def test_standing_alarms_do_not_hide_a_failure_that_lost_a_bit():
    namer = Namer.for_federation(federation({"x": "a.0 a.1 b.0 b.1"}))
    assert named(namer, "a.0 a.1 b.0 a.3 c.3") == ["x?"]


def test_unknown_bits_do_not_count_against_a_failure():
    namer = Namer.for_federation(federation({"wide": "a.0 a.1 a.2 b.0 b.1 b.2 b.3 c.0 c.1"}))
    assert named(namer, "a.0 a.1 a.2", unknown="b.0 b.1 b.2 b.3 c.0 c.1") == ["wide?"]
    assert named(namer, "a.0 a.1 a.2") == []


def test_priority_orders_and_settles_ties_but_never_outvotes_evidence():
    failures = {"x": "a.0 a.1 a.2", "y": "a.0 a.1 a.3", "z": "b.0 b.1"}
    for heavy, light in ("xy", "yx"):
        made = federation(failures, priorities={"weights": {heavy: 1e6, "z": 10}})
        namer = Namer.for_federation(made)
        assert named(namer, "a.0 a.1") == [f"{heavy}?"]
        assert named(namer, f"{failures[light]} b.0 b.1") == ["z", light]
        assert named(namer, f"{failures[heavy]} b.0 b.1") == [heavy, "z"]


def test_a_verdict_gives_the_evidence(metro):
    verdict = judge(metro, *masks(metro, "a.2 a.3 b.3 c.1", "c.3"))
    described = verdict.describe(metro.federation.layout)
    (card,) = described["failures"]
    assert (card["seen"], card["missing"], card["unknown"]) == (["a.2", "a.3", "b.3"], [], ["c.3"])
    assert card["match"] == "probable" and 0.5 <= card["confidence"] <= 1
    assert described["unexplained"] == ["c.1"]
    assert (described["runner_up"]["failure"], described["runner_up"]["missing"]) == (
        "dark",
        ["c.0"],
    )


def test_a_batch_gets_the_answers_of_its_vectors(metro):
    dice = random.Random(0)
    vectors = [
        (dice.getrandbits(12), dice.getrandbits(12) | dice.getrandbits(12)) for _ in range(300)
    ]

    def plain(verdict):
        return [it.match for it in verdict.named], verdict.unexplained, verdict.runner_up

    singly = [plain(judge(metro, ones, known, "span")) for ones, known in vectors]
    assert [
        plain(verdict) for verdict in judge_all(metro, [Vector(*it, "span") for it in vectors])
    ] == singly
