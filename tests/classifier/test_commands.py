"""`corrobit check`, `train` and `classify`, and the files of vectors that people save."""

import json

import pytest
import yaml

from coordinator import Classifier
from coordinator.classifier import vectors
from coordinator.classifier.assessment import assess
from coordinator.classifier.namer import Namer
from coordinator.federation import Scope
from corrobit.errors import InputError
from tests.classifier.federations import federation, settings
from tests.support import run

FAILURES = {"cut": "a.0 b-c.0 b-c.1", "dark": {"signatures": "a.1", "kind": "site"}}
VENDORS = {"a": 2, "b-c": 2}
FEDERATION = federation(FAILURES, VENDORS, [Scope("s1", "site"), Scope("s1~s2", "span")])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("federation")
    (folder / "federation.yaml").write_text(yaml.safe_dump(settings(FAILURES, VENDORS)))
    return folder, run("corrobit", "train", folder, "--json")


def test_train_saves_a_model_and_reports_its_errors(trained):
    folder, done = trained
    report = json.loads(done.stdout)
    assert Classifier.load(report["model"]).recipe.hash == report["hash"]
    assert (folder / "state").stat().st_mode & 0o077 == 0
    assert report["situations"]["no noise"]["wrong"] == 0
    # Its one bit is lost, or its vendor of two is silent.
    assert report["failures"]["dark"]["missed"] == pytest.approx(1 - 0.9 * 0.95, abs=0.03)


@pytest.mark.parametrize("mode", ["exact", "exclusive"])
def test_the_other_modes_make_no_error_without_noise(mode):
    namer = Namer.for_federation(federation(FAILURES, VENDORS, classifier=mode))
    situations = assess(namer, 1000).situations
    assert situations["no noise"].wrong == 0 < situations["lost bits"].wrong


def test_classify_uses_that_model(trained):
    done = run("corrobit", "classify", "b-c.0", "B-C.1", "--unknown", "a", cwd=trained[0])
    assert done.stderr == ""
    cells = done.stdout.splitlines()[1].split()
    assert cells[:2] + cells[3:] == ["cut", "probable", "b-c.0", "b-c.1", "-", "a.0", "-"]


def test_classify_answers_each_row_in_order(trained, tmp_path):
    path = tmp_path / "vectors.csv"
    path.write_text("id,ones\nfirst,a.1\nsecond,a.0\nthird,a.1\n")
    done = run(
        "corrobit", "classify", "--csv", path, "-f", trained[0] / "federation.yaml", "--json"
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(it["id"], len(it["failures"]), it["unexplained"]) for it in answers] == [
        ("first", 1, []),
        ("second", 0, ["a.0"]),
        ("third", 1, []),
    ]


def test_check_fails_on_errors_and_when_strict_on_warnings(tmp_path):
    path = tmp_path / "federation.yaml"
    judged = {"judgements": {"x": {"y": "3/5"}}}
    path.write_text(yaml.safe_dump(settings({"x": "a.0", "y": "a.0"}, priorities=judged)))
    printed = run("corrobit", "check", path).stdout
    assert printed.startswith("warning: y has the same bits as x")
    assert "0.6250" in printed and "consistency ratio" in printed
    report = json.loads(run("corrobit", "check", tmp_path, "--strict", "--json", code=1).stdout)
    assert report["findings"][0]["failures"] == ["y", "x"]
    path.write_text(yaml.safe_dump(settings({"x": "a.9"})))
    assert "a.9 is out of range" in run("corrobit", "check", path, code=2).stderr


def read(tmp_path, text):
    (tmp_path / "vectors.csv").write_text(text)
    return vectors.read(tmp_path / "vectors.csv", FEDERATION)


@pytest.mark.parametrize(
    "text",
    [
        "a.0,a.1,b-c.0,b-c.1\n1,0,1,?\n",
        "Tuesday\r\n\r\nB-C.0;A.1;A.0;note\r\nTRUE;false;1,0;b-c.1 has no column\r\n;;;\r\n",
        "a.0\ta.1\tb-c.0\tb-c.1\n1.0\t0.00\t1E+00\t\n",
        'Ones,Unknown\n"a.0, b-c.0",b-c.1\n',
        "ones\n101?\n",
        "a_0,A 1,b-c0\n1,0,1\n",
        "a.0,a_1,b-c-0\n1,0,1\n",
    ],
)
def test_every_way_to_write_a_vector(tmp_path, text):
    assert read(tmp_path, text) == [(0b0101, 0b0111, None, "1")]


def test_a_row_s_scope_gives_its_kind(tmp_path):
    rows = read(tmp_path, "ones,scope,kind\na.0,s1~s2,\na.0,,Site\n")
    assert [vector.kind for vector in rows] == ["span", "site"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.0,a.1\n1,0\n1,2\n", r'csv:3: a.1 is "2"'),
        ("a.0,aa.1\n1,0\n", 'Did you mean "a"'),
        ("a.0,a.7\n1,0\n", "out of range"),
        ("ones\n101\n", "csv:2: the vector has 3 bits"),
        ("ones,unknown\na.0,a\n", "both 1 and unknown"),
        ("ones,scope\na.0,s2\n", "is no scope"),
        ("ones,kind\na.0,spam\n", 'Did you mean "span"'),
        ("1,0,1,1\n", "has no header"),
        ("ones\n", "has no vector"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
