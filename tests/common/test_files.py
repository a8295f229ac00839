"""YAML and CSV as people save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coordinator.federation import Federation, Scopes
from corrobit import wire
from corrobit.bits import Change, Value
from corrobit.config import Document
from corrobit.errors import InputError
from corrobit.times import parse_duration
from tests.engine.timeline import federation

CLEAN = "scope,kind,depends_on,latitude\nKöln,site,,50.9\nspan,span,Köln,\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", "\t").replace("site", "Site").encode(),
        ("Our network\n\n" + CLEAN.replace("depends_on", "Depends On") + ",,,\n").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_bytes(saved)
    assert Scopes.read(tmp_path / "saved.csv") == Scopes.read(tmp_path / "clean.csv")


def test_yaml_guesses_no_types(tmp_path):
    assert Document.parse("a: [no, 010, 1:30]", tmp_path).data == {"a": ["no", "010", "1:30"]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[" * 100, "limit"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "limit",
        ),
        ("a: 1\nb: 2\na: 3", r':3: "a" is given twice'),
    ],
    ids=["deep", "aliases", "twice"],
)
def test_yaml_that_would_explode_or_lose_a_value_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        Document.parse(text, tmp_path)


def test_durations():
    assert [parse_duration(it) for it in ("90", "1h30m", "5 Min", "500ms")] == [90, 5400, 300, 0.5]
    with pytest.raises(InputError, match="not a duration"):
        parse_duration("-5s")


def test_a_stored_federation_comes_back_whole():
    stored = federation(settle="3s", noise={"lost": "20%"}).to_json()
    assert Federation.from_json(stored).to_json() == stored


@given(
    st.lists(
        st.builds(
            Change,
            st.text(),
            st.integers(0, 2**4096 - 1),
            st.sampled_from(Value),
            st.integers(1, 2**52).map(lambda micros: micros // 10**6 + 0.25),
        )
    )
)
def test_changes_cross_the_wire_unchanged(changes):
    assert wire.decode_batch(wire.encode_batch(1, changes)) == changes
