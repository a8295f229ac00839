import json
import shutil
from math import inf, isnan, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from corrobit.errors import InputError
from corrobit.times import format_time, parse_time
from tests.learning.sites import (
    FAILURE,
    METRICS,
    START,
    examples_of,
    f1_of_served,
    history_of,
    served,
    write_site,
)
from tests.support import run
from vendor_node.cli import app
from vendor_node.detectors.classifier import LocalClassifier
from vendor_node.learning.export import answers
from vendor_node.learning.fitting import learn
from vendor_node.learning.flower.programs import environment
from vendor_node.learning.history import Examples, _latest
from vendor_node.learning.scaling import Summary
from vendor_node.learning.task import Task

TASK = Task.of(metrics="a", failures="f", out="unused")


def arguments(site, *more, metrics=METRICS):
    files = "--readings", site / "readings.csv", "--tickets", site / "tickets.csv"
    asked = "--metric", ",".join(metrics), "--output", site / "learned", "--json"
    return ["fit", *map(str, (site / "node.yaml", *files, *asked, *more))]


def fit(site, *more, **options):
    done = CliRunner().invoke(app, arguments(site, *more, **options), catch_exceptions=False)
    return json.loads(done.stdout)


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, 0, ports=2, minutes=1200)


def test_a_node_serves_each_failures_bit_exactly_as_well_as_fit_says(tmp_path):
    site = write_site(tmp_path, 0, minutes=1600, failures={"Dirty fibre": 0, "7": 2})
    # Both ends of a span feed its scope, and only one of them sees each fault.
    for file in (site / "inventory.csv", site / "tickets.csv"):
        file.write_text(file.read_text().replace("north/1", "north/0"))
    report = json.loads(run("corrobit-node", *arguments(site, "--bit", 3)).stdout)

    assert report["detectors"]["learned"]["bits"] == [None, 3, 4]
    changes, since = served(site, site / "learned.detector.yaml"), report["checked_since"]
    for failure, score in report["check"].items():
        f1 = f1_of_served(changes, history_of(site), failure, score["bit"], parse_time(since))
        assert f1 == pytest.approx(score["f1"], abs=1e-4)
        assert f1 > 0.85
        assert score["caught"] == score["tickets"] > 3


def test_nothing_is_learned_from_the_days_that_are_checked(site):
    report, model = fit(site), (site / "learned.safetensors").read_bytes()
    header, *rows = (site / "readings.csv").read_text().splitlines()
    spoiled = [
        row if row < report["checked_since"] else ",".join([*row.split(",")[:3], *"123456"])
        for row in rows
    ]
    (site / "readings.csv").write_text("\n".join([header, *spoiled]))

    assert report["check"][FAILURE]["f1"] > 0.9 > fit(site, "--force")["check"][FAILURE]["f1"]
    assert (site / "learned.safetensors").read_bytes()[-4000:] == model[-4000:]


def test_a_lead_learns_what_comes_before_tickets_that_mark_only_a_moment(site):
    header, *rows = (site / "tickets.csv").read_text().splitlines()
    cells = [row.split(",") for row in rows]
    moments = [f"{scope},{end},{end},{failure}" for scope, _, end, failure in cells]
    (site / "tickets.csv").write_text("\n".join([header, *moments]))
    with pytest.raises(InputError, match="add --lead"):
        fit(site)
    score = fit(site, "--lead", "15m")["check"][FAILURE]
    assert score["caught"] == score["tickets"] >= 3
    assert score["precision"] > 0.7


def test_a_failure_may_have_a_comma_in_its_name(site):
    tickets = site / "tickets.csv"
    tickets.write_text(tickets.read_text().replace(FAILURE, '"Fibre, dirty"'))
    assert fit(site)["check"]["Fibre dirty"]["f1"] > 0.9


def test_an_import_leaves_the_threads_alone_and_flowers_programs_get_one(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    code = "import os, vendor_node.learning; print(os.environ.get('OMP_NUM_THREADS'))"
    assert run("python", "-c", code).stdout == "None\n"
    assert environment(tmp_path)["OMP_NUM_THREADS"] == "1"
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert environment(tmp_path)["OMP_NUM_THREADS"] == "4"


def test_metrics_that_say_nothing_are_called_out(site):
    done = CliRunner().invoke(app, arguments(site, metrics=["temperature"]))
    assert "do not rely on its bit" in done.stderr


def test_a_new_detector_takes_a_free_bit_and_one_trained_again_keeps_its_own(site):
    with (site / "node.yaml").open("a") as node:
        node.write("detectors:\n  low: {bit: 0, metric: rx_dbm, below: -28}\n")
    assert fit(site)["check"][FAILURE]["bit"] == 1
    with (site / "node.yaml").open("a") as node:
        node.write("  learned: {bit: 5, classifier: learned.safetensors, metrics: rx_dbm}\n")
    with pytest.raises(InputError, match="replace it with --force"):
        fit(site)
    assert fit(site, "--force")["check"][FAILURE]["bit"] == 5
    with pytest.raises(InputError, match='bit 0 belongs to "low"'):
        fit(site, "--force", "--bit", 0)


@pytest.mark.parametrize(
    ("file", "text", "options", "message"),
    [
        (None, "", ["--failure", "dirty-fiber"], 'Did you mean "dirty-fibre"'),
        (None, "", ["--metric", "tx_dbm"], 'no value of "tx_dbm"'),
        (
            "tickets.csv",
            "scope,start,end,failure\n" + "".join(f"north/0,2027-01-01,,f{n}\n" for n in range(17)),
            [],
            "names 17 failures.*Choose up to 16 with --failure",
        ),
        (None, "", ["--failure", ","], "failures: is empty"),
        (None, "", ["--lead", "soon"], "not a duration"),
        (None, "", ["--output", "nowhere/model"], "is not a folder"),
        ("node.yaml", "vendor: optical", [], "has no inventory"),
        ("inventory.csv", "device,scope\nother,s1", [], 'such as "north-opt p0"'),
        ("tickets.csv", "scope,start,end,failure\ns9,2027-01-01,,f", [], "no ticket at a scope"),
        (
            "tickets.csv",
            "scope,start,end,failure\nnorth/0,2026-01-01,,f\nnorth/1,2026-01-01,,f",
            [],
            "no reading falls inside|every reading falls inside",
        ),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(site, file, text, options, message):
    if file:
        (site / file).write_text(text)
    with pytest.raises(InputError, match=message):
        fit(site, *options)
    assert not list(site.glob("learned*"))


def test_readings_in_any_order_and_shape_give_the_same_examples(site, tmp_path):
    expected = examples_of(history_of(site))
    other = shutil.copytree(site, tmp_path / "other")
    rows = [
        f"{time},{device.upper()},{port},{metric},{value}"
        for time, device, port, *values in (
            row.split(",") for row in (site / "readings.csv").read_text().splitlines()[1:]
        )
        for metric, value in zip(METRICS, values, strict=True)
    ]
    np.random.default_rng(0).shuffle(rows)
    (other / "readings.csv").write_text("\n".join(["time,device,component,metric,value", *rows]))
    for found, wanted in zip(examples_of(history_of(other)), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


def test_the_cut_falls_between_tickets_with_a_quarter_of_them_after_it(site):
    tickets = [
        f"north/0,{format_time(START + 600 * n)},{format_time(START + 600 * n + 120)},{FAILURE}"
        for n in range(8)
    ]
    (site / "tickets.csv").write_text("\n".join(["scope,start,end,failure", *tickets]))
    assert history_of(site).cut([FAILURE]) == START + (5 * 600 + 120 + 6 * 600) / 2


@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(0, 1), st.sampled_from([1.0, 2.0, 3.0, nan])),
        min_size=1,
    )
)
def test_a_row_is_what_the_detector_would_have_asked(cells):
    detector = LocalClassifier(classifier="unused", metrics=("0", "1"))
    state, asked = detector.start(), {}
    for time, column, value in sorted(cells, key=lambda cell: cell[0]):
        detector.read(state, str(column), value, time)
        asked[time] = (question := detector.question(state)) and list(question.values())
    times, values = _latest(np.array(cells, float), 2)
    rows = [None if any(map(isnan, row)) else row for row in values.tolist()]
    assert dict(zip(times.tolist(), rows, strict=True)) == asked


@settings(max_examples=30)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=5).filter(sum), st.integers(0, 99))
def test_merged_summaries_are_the_summary_of_the_pooled_rows(sizes, seed):
    random = np.random.default_rng(seed)
    parts = [
        Examples(random.normal(1e9 + site, 3, (size, 2)), random.random((size, 1)) < 0.3)
        for site, size in enumerate(sizes)
    ]
    pooled = Summary.of(Examples(*map(np.concatenate, zip(*parts, strict=True))))
    for found, wanted in zip(Summary.merged([*map(Summary.of, parts)]), pooled, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-9)


def test_a_metric_that_never_moved_is_left_out():
    values = np.array([[0.1, 1], [0.1, 2], [0.1, 3]])
    assert Summary.of(Examples(values, values[:, :1] > 0)).spread[0] == inf


SHAPES = {
    "one row in a thousand": lambda x: (x, x[:, 0] > 3.1),
    "both ends of a range": lambda x: (x, abs(x[:, 0]) > 2),
    "two metrics that part": lambda x: (x, abs(x[:, 0] - x[:, 1]) > 2.5),
    "a heavy tail": lambda x: (np.exp(2 * x), x[:, 0] > 2),
    "a huge offset": lambda x: (1e9 + 1e5 * x, x[:, 0] > 2),
    "mostly failing": lambda x: (x, x[:, 0] > -1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_training_needs_no_tuning(shape):
    values, failing = SHAPES[shape](np.random.default_rng(1).normal(size=(120_000, 4)))
    model = learn(TASK, Examples(values[:20_000], failing[:20_000, None]))
    raised, failing = answers(model, values[20_000:]) == 0, failing[20_000:]
    assert 2 * (raised & failing).sum() / (raised.sum() + failing.sum()) > 0.8
