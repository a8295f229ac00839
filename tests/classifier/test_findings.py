"""What `corrobit check` finds."""

from coordinator.classifier.findings import findings
from coordinator.federation import Scope
from tests.classifier.federations import federation


def found(check, failures, **more):
    all_found = findings(federation(failures, **more))
    return [(*it.failures, *it.bits) for it in all_found if it.check == check]


def test_a_sound_federation_has_none():
    failures = {"x": "a.0 b.0 c.0", "y": "a.1 b.1 c.1"}
    assert findings(federation(failures, dict.fromkeys("abc", 2))) == []


def test_equal_signatures():
    assert found("equal", {"x": "a.0 b.0", "y": "c.0 | b.0 a.0"}) == [("y", "x", "a.0", "b.0")]


def test_kind_and_order_tell_equal_bits_apart():
    kinds = {"x": {"signatures": "a.0", "kind": "site"}, "y": {"signatures": "a.0", "kind": "span"}}
    orders = {
        "x": {"signatures": [{"present": ["a.0", "b.0"], "ordered": True}]},
        "y": {"signatures": [{"present": ["b.0", "a.0"], "ordered": True}]},
    }
    assert found("equal", kinds) == found("equal", orders) == []


def test_contained_signatures():
    assert found("contained", {"x": "a.0", "y": "a.0 a.1 a.2"}) == [("x", "y")]
    assert found("contained", {"x": "a.0 !a.1", "y": "a.0 a.1 a.2"}) == []


def test_signatures_one_lost_bit_apart():
    assert found("one-bit-apart", {"x": "a.0", "y": "a.0 a.1"}) == [("y", "x", "a.1")]
    twins = {"x": "a.0 a.1 a.2", "y": "a.0 a.1 a.3"}
    assert found("one-bit-apart", twins) == [("x", "y", "a.2"), ("y", "x", "a.3")]
    assert found("one-bit-apart", {"x": "a.0 a.1", "y": "a.0 a.2"}) == []


def test_unused_bits():
    assert found("unused", {"x": "a.0 !a.2"}, vendors={"a": 4}) == [("a.1", "a.3")]


def test_failures_that_one_silent_vendor_hides():
    failures = {"x": "a.0 a.1 b.0", "y": "a.2 a.3 b.1 | b.2 c.0 c.1"}
    assert found("hidden-by-silence", failures) == [("x",)]
    assert found("hidden-by-silence", failures, classifier="exact") == [("x",), ("x", "y")]


def test_a_kind_that_no_scope_has_comes_first():
    failures = {"x": {"signatures": "a.0", "kind": "spam"}}
    first = findings(federation(failures, scopes=[Scope("s", "span")]))[0]
    assert (first.level, first.check) == ("warning", "no-such-kind")
    assert 'x is never named. Did you mean "span"?' in first.message


def test_judgements_that_go_in_a_circle():
    circle = {"judgements": {"x": {"y": 3}, "y": {"z": 3}, "z": {"x": 3}}}
    assert len(found("inconsistent", {"x": "a.0", "y": "a.1", "z": "a.2"}, priorities=circle)) == 1
