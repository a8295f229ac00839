import json

import pytest

from corrobit.errors import InputError
from simulations.examples import EXAMPLES
from simulations.scenarios.file import read_scenarios
from tests.support import run

RING = EXAMPLES / "metro-ring"


def test_the_published_ring_scenarios_pass(shared):
    done = run("corrobit-sim", "scenarios", RING, shared("cases/metro-ring.jsonl"))
    assert "19 of 19 passed" in done.stdout


def test_the_examples_own_scenarios_pass():
    lines = run("corrobit-sim", "scenarios", "metro-ring", "--json").stdout.splitlines()
    assert [json.loads(line)["passed"] for line in lines] == [True] * 18


def test_a_wrong_expectation_fails_and_says_how(tmp_path):
    scenario = json.loads((RING / "scenarios.jsonl").read_text().splitlines()[0])
    scenario["pages"][0]["scope"] = "s01~s02"
    (tmp_path / "cases.jsonl").write_text(json.dumps(scenario))
    report = run("corrobit-sim", "scenarios", RING, tmp_path / "cases.jsonl", code=1).stdout
    assert "missing page: fibre-cut at s01~s02" in report
    assert "unexpected page: fibre-cut at s24~s01" in report


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no scenario"),
        ('\n{"name": "x",', r"cases:2: is not a JSON object"),
        ('{"name": "x", "pages": [], "events": [{"arrives_s": 0, "line": "a"}]}', "has no vendor"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(tmp_path, text, words):
    (tmp_path / "cases").write_text(text)
    with pytest.raises(InputError, match=words):
        read_scenarios(tmp_path / "cases")
