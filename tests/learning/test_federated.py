"""Both halves of the Flower app, joined by a grid that stays in this process."""

import copy
import itertools
import logging
import tomllib
from importlib import resources

import numpy as np
import pytest

import vendor_node.learning.flower  # noqa: F401  It turns off Flower's calls home.

# isort: split
from flwr.app import Context, Message, RecordDict
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.supercore.task_identity import TaskIdentity
from safetensors.numpy import load_file

from corrobit.address import Address
from corrobit.errors import InputError, UnavailableError
from tests.learning.sites import FAILURE, METRICS, NAMES, f1_from, history_of, write_site
from vendor_node.learning.flower import client, roster, secure, server
from vendor_node.learning.flower.folder import initialise
from vendor_node.learning.flower.job import Job
from vendor_node.learning.flower.records import arrays_in
from vendor_node.learning.steps import HIDDEN

SERVER = 1


class Grid:
    """`hears(site, count)` says whether a site answers its nth message."""

    def __init__(self, hub, config, hears):
        self.sites = {
            node: Context(1, node, {"site": str(hub / "sites" / name)}, RecordDict(), config)
            for node, name in enumerate(NAMES, 10)
        }
        self.asked, self.seen = dict.fromkeys(NAMES, 0), []
        self._hears, self._replies, self._ids = hears, {}, map(str, itertools.count())

    def get_node_ids(self):
        return list(self.sites)

    def push_messages(self, messages):
        return [self._deliver(message) for message in messages]

    def pull_messages(self, ids):
        return [self._replies.pop(id) for id in list(ids) if id in self._replies]

    def _deliver(self, message: Message):
        message.metadata.__dict__["_message_id"] = id = next(self._ids)
        name = NAMES[(node := message.metadata.dst_node_id) - 10]
        self.asked[name] += 1
        if self._hears(name, self.asked[name]):
            reply = client.app(message_from_proto(message_to_proto(message)), self.sites[node])
            self._replies[id] = reply
            self.seen.append(copy.deepcopy(reply))
        return id


def new_hub(folder, minutes):
    list(initialise(folder, Address("localhost", 1), NAMES))
    for number, name in enumerate(NAMES):
        write_site(folder / "sites" / name, number, ports=4 - number, minutes=minutes)
    return folder


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    return new_hub(tmp_path_factory.mktemp("hub"), 1200)


@pytest.fixture(scope="module")
def federate(hub, tmp_path_factory):
    def run(hears=lambda site, count: True, hub=hub, **config):
        asked = {"metrics": ",".join(METRICS), "failures": FAILURE, "rounds": 1, "patience": "10ms"}
        config = asked | {"out": str(tmp_path_factory.mktemp("out") / "model")} | config
        grid = Grid(hub, config, hears)
        return server.federate(grid, Context(1, SERVER, {}, RecordDict(), config)), grid

    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"run_id": 1, "node_id": SERVER, "task_id": 1}.items():
            patch.setattr(TaskIdentity, f"_{name}", value)
        # Polling is for sites that answer later. These answer at once, or never.
        patch.setattr(roster, "_POLL_SECONDS", 0.01)
        yield run


@pytest.fixture(scope="module")
def plain(federate):
    return federate()


def test_a_silent_site_costs_one_wait_and_the_rest_finish(federate, hub):
    report, grid = federate(lambda site, count: site != "west" or count < 3)
    assert grid.asked["west"] == 3 < grid.asked["north"]
    assert report["sites"]["west"]["missed"] == grid.asked["north"] - 2
    assert report["sites"]["west"]["f1"] is None
    rest = [history_of(hub / "sites" / name) for name in NAMES[:2]]
    assert report["check"][FAILURE]["f1"] > f1_from(rest, rest) - 0.03


def test_too_few_sites_is_an_error_and_writes_nothing(federate, tmp_path):
    with pytest.raises(UnavailableError, match="too few sites answer: 2, where 3 are needed"):
        config = {"min-sites": 3, "out": str(tmp_path / "model")}
        federate(lambda site, count: site != "west" or count < 3, **config)
    assert not list(tmp_path.iterdir())


def test_a_failure_that_no_site_has_seen_is_named(federate):
    with pytest.raises(InputError, match='inside a ticket for "fibre-cut"'):
        federate(failures=f"{FAILURE},fibre-cut")


def test_a_sites_error_stays_at_the_site(federate, tmp_path, caplog):
    hub = new_hub(tmp_path / "hub", 600)
    with (hub / "sites/west/readings.csv").open("a") as readings:
        readings.write("2027-01-01T00:00Z,west-opt,p0,secret,1,1,1,1,1\n")
    with caplog.at_level(logging.ERROR):
        report, grid = federate(hub=hub)
    assert list(report["sites"]) == ["north", "south"]
    assert '"secret" is not a number' in caplog.text
    assert sum(reply.has_error() for reply in grid.seen) == 1
    assert not any(b"secret" in sent or b"west" in sent for sent in on_the_wire(grid))


def test_no_reading_or_name_leaves_a_site_and_no_reply_grows_with_its_rows(plain, hub):
    _, grid = plain
    sent = b"".join(on_the_wire(grid))
    assert b"-opt" not in sent and b"north/" not in sent
    for value in history_of(hub / "sites/north").series[0].values[:50].ravel():
        assert value.tobytes() not in sent
    shapes = {
        site: [[it.shape for it in arrays_in(reply.content)] for reply in replies]
        for site, replies in by_site(grid).items()
    }
    assert shapes[10] == shapes[11] == shapes[12]


def test_secure_sums_give_the_same_model_and_show_no_sites_own_numbers(federate, plain):
    plain, _ = plain
    expected = load_file(plain["model"])
    masked, grid = federate(secure=True)
    assert masked["check"][FAILURE]["f1"] == pytest.approx(plain["check"][FAILURE]["f1"], abs=0.01)
    np.testing.assert_allclose(
        load_file(masked["model"])["0.weight"], expected["0.weight"], atol=1e-5
    )

    steps = [
        reply.content for reply in grid.seen if reply.metadata.message_type.startswith("train")
    ]
    assert not any(len(arrays) for it in steps for arrays in it.array_records.values())
    masked = [
        np.frombuffer(config["masked_params"][-1][-8 * HIDDEN :], np.int64)
        for it in steps
        for config in it.config_records.values()
        if "masked_params" in config
    ]
    # Unmasked, a value would be below 2**30. Masked, it is anywhere up to 2**42.
    assert len(masked) == len(steps) // 4
    assert all(np.median(values) > 2**39 for values in masked)


def test_masks_come_from_the_whole_seed(federate, monkeypatch):
    # Flower's own generator gives the same masks for any order of a seed's words.
    some, others = (secure.masks(seed, 2**42, [(4,)]) for seed in (b"aaaabbbb", b"bbbbaaaa"))
    assert not np.array_equal(some, others)
    monkeypatch.delattr("flwr.common.secure_aggregation.secaggplus_utils.np")
    report, _ = federate(secure=True)
    assert [site["missed"] for site in report["sites"].values()] == [0, 0, 0]


@pytest.mark.parametrize("last_heard", [2, 3, 4])
def test_a_secure_sum_survives_a_site_that_leaves_in_the_middle_of_it(federate, last_heard):
    report, _ = federate(lambda site, count: site != "west" or count <= last_heard, secure=True)
    assert report["sites"]["west"]["f1"] is None
    assert report["check"][FAILURE]["f1"] > 0.9


def test_plain_flwr_run_has_every_setting_and_the_same_defaults():
    app = tomllib.loads((resources.files("vendor_node.learning.flower") / "app.toml").read_text())
    config = app["tool"]["flwr"]["app"]["config"]
    job = Job.of(metrics='a "b", c', failures="é", out=config["out"])
    assert Job.of(**config | {"metrics": job.metrics, "failures": job.failures}) == job
    assert (written := tomllib.loads(job.as_toml())).keys() == config.keys()
    assert Job.of(**written) == job


def on_the_wire(grid):
    return [message_to_proto(reply).SerializeToString() for reply in grid.seen]


def by_site(grid):
    return {
        site: [it for it in grid.seen if it.metadata.src_node_id == site] for site in grid.sites
    }
