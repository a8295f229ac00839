"""KDDI's learning week only. The evaluation days are kept for the figures in docs/kddi.md."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from corrobit.errors import InputError
from simulations.cli import app
from simulations.kddi import study, vendors
from simulations.kddi.data import read_labels, read_views
from simulations.kddi.features import features
from simulations.kddi.naming import name_minutes, namer_from
from simulations.kddi.vendors import BITS, Said, Vendor

# The faults were injected in five like cycles. These are the first two and the third.
FIRST, SECOND = ("20200629", "20200702033000"), ("20200702033000", "20200703115000")


def copy_days(source, target, start, end):
    for file in source.rglob("*.tsv"):
        header, *rows = file.read_text().splitlines()
        kept = [row for row in rows if start <= row.rpartition("\t")[2] < end]
        (path := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([header, *kept]) + "\n")


def kddi(*args):
    arguments = ["kddi", "--no-pooled", *map(str, args)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(vendors, "_TREES_A_FOLD", 10)


@pytest.fixture(scope="module")
def days(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kddi")
    copy_days(shared("data/kddi/dataset"), folder / "dataset", *FIRST)
    copy_days(shared("data/kddi/dataset"), folder / "dataset_eval", *SECOND)
    return folder


@pytest.fixture(scope="module")
def past(days):
    return study.Past.read(days / "dataset")


def test_predictions_are_the_same_with_blank_labels_and_rows_in_any_order(days, tmp_path):
    def predict(folder):
        report = json.loads(kddi(folder, "--predictions", tmp_path / "named.csv", "--json"))
        return report, (tmp_path / "named.csv").read_text().splitlines()

    report, (header, *named) = predict(days)
    rows = [it.split("\t") for it in (days / "dataset_eval/failure.tsv").read_text().splitlines()]
    assert header == "timestamp,status"
    assert [line.split(",")[0] for line in named] == [row[-1] for row in rows[1:]]
    errors = sum(f"{line[15:]}.0" != row[1] for line, row in zip(named, rows[1:], strict=True))
    assert report["scores"]["bits"]["errors"] == errors < 0.12 * len(named)
    assert report["bits"] <= 64

    blank = shutil.copytree(days, tmp_path / "blank")
    rows[1:] = [[row[0], *[""] * 5, row[-1]] for row in rows[1:]]
    (blank / "dataset_eval/failure.tsv").write_text("\n".join(map("\t".join, rows)))
    for file in (blank / "dataset_eval").rglob("*.tsv"):
        heading, *lines = file.read_text().splitlines()
        file.write_text("\n".join([heading, *reversed(lines)]))
    report, (_, *again) = predict(blank)
    assert again == named[::-1]
    assert report["scores"] == {}


def test_a_wrong_path_is_refused_before_any_table_is_lost(days):
    with pytest.raises(InputError, match="one of the data's own tables"):
        kddi(days, "--predictions", days / "dataset_eval/failure.tsv")
    with pytest.raises(InputError, match="Name the folder that holds dataset and dataset_eval"):
        kddi(days / "dataset")


def test_each_column_belongs_to_one_vendor(past):
    owners = {}
    for vendor, view in past.views.items():
        for metric in view.values():
            for column in metric.columns:
                assert owners.setdefault((metric.path.name, column), vendor) == vendor
    assert owners["rx-pps.tsv", "intgw_02+link_tr_intgw_a_2"] == "gateways"
    assert owners["rx-pps.tsv", "tr_01+link_tr_intgw_a_2"] == "core"
    assert owners["cpu_util.tsv", "intgw_02"] == "platform"


@pytest.mark.parametrize("row", [0, 1, 7, 400])
def test_a_minutes_features_use_nothing_later(past, row):
    now = past.labels.times[row : row + 1]
    for view in past.views.values():
        so_far = {
            name: replace(it, times=it.times[it.times <= now], values=it.values[it.times <= now])
            for name, it in view.items()
        }
        whole = features(view, past.labels.times)[row : row + 1]
        np.testing.assert_allclose(features(so_far, now), whole, rtol=1e-12)


def test_the_engine_names_what_the_classifier_does_and_beats_the_routers_vendors(past, days):
    views, labels = read_views(days / "dataset_eval"), read_labels(days / "dataset_eval")
    learned = {name: Vendor(view, past.labels, seed=0) for name, view in past.views.items()}
    namer = namer_from({name: it.past for name, it in learned.items()}, past.labels.statuses)
    said = {name: it.say(views[name], labels.times) for name, it in learned.items()}

    named = name_minutes(namer, said, labels.times)
    bits = np.hstack([it.bits for it in said.values()])
    np.testing.assert_array_equal(named, namer.classifier.predict(bits).argmax(axis=1))
    for vendor in ("gateways", "core"):
        alone = learned[vendor].chances(views[vendor], labels.times).argmax(axis=1)
        assert (named != labels.statuses).sum() < (alone != labels.statuses).sum()

    silent = Said(np.zeros((len(named), BITS), bool), np.zeros(len(named), bool))
    without = name_minutes(namer, said | {"gateways": silent}, labels.times)
    assert (without == labels.statuses).mean() > 0.85


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("cpu_util.tsv", "\t2020", "x\t2020", r"cpu_util.tsv:2: .* is not a number"),
        ("rx-pps.tsv", "RR-01+", "RR-02+", r'rx-pps.tsv: lacks the column "rr_01\+link'),
        ("failure.tsv", "\t0.0\t", "\t9\t", r"failure.tsv:\d+: the status 9 is not one of 0 to 6"),
    ],
)
def test_a_damaged_table_is_named(past, days, tmp_path, file, old, new, message):
    folder = shutil.copytree(days / "dataset_eval", tmp_path / "days")
    (folder / file).write_text((folder / file).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read_views(folder, like=past.views)
        read_labels(folder)
