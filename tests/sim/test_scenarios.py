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
    assert [json.loads(line)["passed"] for line in lines] == [True] * len(
        read_scenarios(RING / "scenarios.jsonl")
    )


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


@pytest.mark.parametrize(
    "save",
    [
        lambda its: json.dumps(its, indent=2),
        lambda its: "\r".join(map(json.dumps, its)),
        lambda its: "```json\n# Ours\n{},\r\n{},\n```".format(*map(json.dumps, its)),
    ],
)
def test_scenarios_may_be_wrapped_pasted_or_in_an_array(tmp_path, save):
    lines = (RING / "scenarios.jsonl").read_text().splitlines()[:2]
    (tmp_path / "cases").write_text(save([json.loads(line) for line in lines]), newline="")
    clean = [it for _, it in read_scenarios(RING / "scenarios.jsonl")[:2]]
    assert [it for _, it in read_scenarios(tmp_path / "cases")] == clean


def test_the_manuals_scenario_passes_as_written_and_a_mistyped_device_is_named(tmp_path):
    manual = (EXAMPLES.parents[1] / "docs/simulations.md").read_text()
    written = manual.split("```json")[1].split("```")[0]
    (tmp_path / "cases").write_text(written + written.replace("s10-pwr1", "s10-pw1"))
    done = run("corrobit-sim", "scenarios", RING, tmp_path / "cases", code=1)
    assert "1 of 2 passed" in done.stdout
    assert "s10-pw1" in done.stderr
