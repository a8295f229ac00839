"""Cisco's recording of eight BGP resets, replayed and live."""

import json
import shutil
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from coordinator.setup.folder import initialise
from corrobit.times import parse_time
from simulations.examples import EXAMPLES
from simulations.folder import Folder
from simulations.processes import Processes
from simulations.replay import replay
from tests.support import run

PACIFIC = ZoneInfo("America/Los_Angeles")
NOW = "2017-08-05T00:00:00Z"
PREFIXES = {"leaf": "leaf", "spine": "spine", "edge": "dr"}
RESETS = [
    ("leaf1", "10:19:44"),
    ("leaf6", "10:24:44"),
    ("spine2", "10:29:44"),
    ("leaf2", "10:34:52"),
    ("leaf8", "10:35:25"),
    ("spine1", "10:39:44"),
    ("spine2", "10:40:29"),
    ("spine3", "10:41:32"),
]


@pytest.fixture
def logs(shared):
    folder = shared("data/cisco-telemetry") / "3/logfiles"
    return {vendor: sorted(folder.glob(f"{prefix}*")) for vendor, prefix in PREFIXES.items()}


def test_the_fifteen_logs_page_the_eight_resets_and_nothing_else(logs):
    options = [f"--log={vendor}={file}" for vendor, files in logs.items() for file in files]
    done = run("corrobit-sim", "replay", EXAMPLES / "cisco-bgp", *options, "--now", NOW, "--json")
    incidents = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(options) == 15
    assert [(it["failure"], it["scope"], it["match"], it["paged"]) for it in incidents] == [
        ("bgp-reset", router, "exact", True) for router, _ in RESETS
    ]
    for incident, (_, clock) in zip(incidents, RESETS, strict=True):
        assert abs(parse_time(incident["opened"]) - parse_time(f"2017-08-04T{clock}", PACIFIC)) < 5


@pytest.mark.parametrize("vendor", PREFIXES)
def test_one_vendor_alone_sees_something_and_names_nothing(logs, vendor):
    incidents = replay(Folder(EXAMPLES / "cisco-bgp"), {vendor: logs[vendor]}, {})
    assert {it["match"] for it in incidents} == {None}


def test_one_reset_fed_to_live_nodes_gives_the_incident_that_replay_does(logs, tmp_path):
    folder = shutil.copytree(EXAMPLES / "cisco-bgp", tmp_path / "federation")
    with (folder / "federation.yaml").open("a") as file:
        file.write("settle: 1s\n")
    initialise(folder)
    copies = {vendor: [folder / file.name for file in files] for vendor, files in logs.items()}
    with Processes.within(tmp_path) as processes:
        coordinator = processes.coordinator(folder, "--listen", "localhost:0")
        nodes = []
        for vendor, files in copies.items():
            with (folder / f"{vendor}.yaml").open("a") as file:
                file.write(f"sources: {json.dumps([{'file': it.name} for it in files])}\n")
            for file in files:
                file.touch()
            nodes.append(processes.node(coordinator.enlist(folder / f"{vendor}.yaml")))
        processes.wait_for(lambda: all("connected" in node.logged() for node in nodes))

        # The lines of the first reset, as if it had happened a moment ago.
        stamp = datetime.now(PACIFIC).strftime("%b %e %H:%M:%S.000").encode()
        for vendor, files in logs.items():
            for source, copy in zip(files, copies[vendor], strict=True):
                lines = [it for it in source.read_bytes().splitlines() if b"Aug  4 10:19:44." in it]
                copy.write_bytes(b"".join(_restamped(line, stamp) for line in lines))
        processes.wait_for(lambda: all(any(it["failure"] for it in n.printed()) for n in nodes))
        (live,) = processes.wait_for(lambda: [it for it in coordinator.incidents() if it["paged"]])

    (replayed,) = replay(Folder(folder), copies, {})
    keys = ("failure", "scope", "opened", "match", "paged")
    assert [live[key] for key in keys] == [replayed[key] for key in keys]
    assert (live["scope"], live["match"]) == ("leaf1", "exact")


def _restamped(line, stamp):
    after = line.rpartition(b"Aug  4 10:19:44.")[2]
    return b"RP/0/RP0/CPU0:" + stamp + after[3:] + b"\r\n"


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("leaf", "like router=r1.log"),
        ("leef=x", 'mean "leaf"'),
        ("leaf=gone.log", "Check the path"),
    ],
)
def test_a_wrong_log_option_gets_its_fix(option, words):
    assert words in run("corrobit-sim", "replay", "cisco-bgp", "--log", option, code=2).stderr


def test_a_glob_may_span_folders_and_the_wrong_vendors_logs_are_pointed_out(tmp_path):
    (tmp_path / "june").mkdir()
    (tmp_path / "june/ups.log").write_text("2025-06-01T12:00:00Z s10-pwr1 upsd: MAINS FAIL\n")
    options = (f"--log={vendor}={tmp_path}/*/ups.log" for vendor in ("power", "router"))
    done = run("corrobit-sim", "replay", "metro-ring", *options)
    assert "mains-failure" in done.stdout
    assert "router: no detector matched" in done.stderr
    assert "power: no detector matched" not in done.stderr


def test_a_mistyped_example_gets_its_name():
    assert 'mean "metro-ring"' in run("corrobit-sim", "scenarios", "metro-rng", code=2).stderr
