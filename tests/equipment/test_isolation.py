"""A vendor that floods, sends nonsense or reads nothing harms only itself."""

import contextlib
import json
import time

import pytest

from coordinator.engine import entries
from coordinator.federation.limits import Limits
from coordinator.learning.history import History
from coordinator.service.allowance import Allowance
from corrobit.bits import Value
from corrobit.v1 import federation_pb2 as pb
from simulations.stream import Stream
from tests.engine.timeline import federation
from tests.equipment.tools import drain, refused, report
from tests.service.rig import SPAN, batch, say
from tests.support import run


@pytest.fixture(scope="module")
def limited(running):
    vendors = {
        "optical": {"bits": 4, "limits": {"probes": 0}},
        "router": {
            "bits": 8,
            "limits": {"streams": 2, "nodes": 2, "message": "2KiB", "clock": "1m"},
        },
        "power": {"bits": 2, "limits": {"rate": 1000}},
    }
    running.edit("federation", vendors=vendors, settle=5)
    running.command("reload")
    return running


def conduct(rig, vendor):
    vendors = rig.coordinator.api.call("GET", "status")["vendors"]
    return next(it for it in vendors if it["vendor"] == vendor)


def test_a_vendors_limits_start_from_the_federations_and_survive_the_journal():
    vendors = {
        "optical": {"bits": 2, "limits": {"rate": 200}},
        "router": {"bits": 4},
        "power": {"bits": 2},
    }
    written = federation(vendors=vendors, limits={"rate": 900, "streams": 7})
    for it in (written, written.from_json(written.to_json())):
        limits = [vendor.limits for vendor in it.settings.vendors.values()]
        assert [(it.rate, it.streams) for it in limits] == [(200, 7), (900, 7), (900, 7)]


def test_a_busy_vendor_gives_way_only_while_a_quiet_one_reports():
    way = {}
    busy, as_busy, quiet = (Allowance(Limits(), way) for _ in range(3))
    assert as_busy.spend(100_000, 10) == 0
    busy.claim_right_of_way(10)
    assert busy.spend(100_000, 10) == 0
    as_busy.claim_right_of_way(10)
    assert busy.spend(1000, 10) == 0
    quiet.claim_right_of_way(10)
    assert (busy.spend(1000, 10), quiet.spend(1000, 10)) == (pytest.approx(0.1), 0)
    assert busy.spend(100_000, 11.5) == 0


def test_a_flood_is_slowed_across_its_streams_and_loses_nothing(limited):
    rows, began = [("s02", 1)] * 500, time.monotonic()
    with limited.stream("power") as one, limited.stream("power", node=2) as two:
        for stream in (one, two):
            for sequence in range(1, 5):
                stream.send(batch(sequence, *rows, value=Value.ZERO))
        with limited.stream("optical") as other:
            say(other, (SPAN, 1), value=Value.ZERO)
        one.await_ack(4)
        two.await_ack(4)
    # 4,000 changes, less a second's burst and each stream's last batch, which is paid for after.
    assert time.monotonic() - began > 2
    assert conduct(limited, "power")["slowed"] > 2
    assert conduct(limited, "optical")["slowed"] == 0


def test_each_limit_refuses_with_its_name(limited):
    with limited.stream("router") as stream, refused("RESOURCE_EXHAUSTED", "limits: message"):
        stream.send(batch(1, *[(SPAN, 1)] * 200))
        drain(stream)
    with limited.channel("router") as channel:
        with refused("RESOURCE_EXHAUSTED", "limits: message"):
            report(channel, "router", 1, *[(SPAN, [0], pb.VALUE_ZERO)] * 200)
        report(channel, "router", 2)
        with refused("RESOURCE_EXHAUSTED", "limits: nodes"):
            report(channel, "router", 3)
    milliseconds = round(time.time() * 1000)
    with refused("FAILED_PRECONDITION", "behind"), limited.stream("router", time=milliseconds):
        pass
    assert limited.named() == []

    def streams():
        return conduct(limited, "router")["streams"]

    limited.wait_for(lambda: streams() == 0)
    with limited.channel("router") as channel, contextlib.ExitStack() as stack:
        for _ in range(2):  # These never say Hello.
            stack.callback(Stream(channel).close)
        limited.wait_for(lambda: streams() == 2)
        with refused("RESOURCE_EXHAUSTED", "limits: streams"):
            report(channel, "router", 1)
        with limited.stream("optical") as other:
            say(other)
    limited.wait_for(lambda: streams() == 0)
    assert conduct(limited, "router")["refusals"] == 5


def test_the_operator_sees_probing(limited):
    with limited.stream("router") as router, limited.stream("optical") as optical:
        say(optical, (SPAN, 1))
        say(router, (SPAN, 1))
        for value in (Value.ZERO, Value.ONE, Value.ZERO):
            say(optical, (SPAN, 1), value=value)
    assert (conduct(limited, "optical")["probes"], conduct(limited, "router")["probes"]) == (1, 0)
    assert "results are held back" in limited.command("status").stdout


def test_a_node_that_reads_nothing_holds_nobody_up_and_misses_nothing(rig):
    scopes = [f"{'x' * 120}{number}" for number in range(3000)]
    (rig.folder / "scopes.csv").write_text(
        "\n".join(["scope,kind", *(f"{it},site" for it in scopes)])
    )
    rig.edit("federation", settle="1h", silent_after="1h")
    with rig.serve().stream("router") as deaf, rig.stream("power") as power:
        for value in (Value.ONE, Value.ZERO) * 5:
            say(power, *((scope, 1) for scope in scopes), value=value)
        while len(power.results) < 10 * len(scopes):
            power.read()
        while len(deaf.results) < len(power.results):
            deaf.read()
    assert [(it.scope, it.resolved) for it in deaf.results] == [
        (it.scope, it.resolved) for it in power.results
    ]


def test_the_benchmark_runs():
    cases = json.loads(run("corrobit-sim", "bench", "isolation", "--quick", "--json").stdout)
    assert cases["crowd_stayed_connected"] == {"ours": 50, "baseline": 50}
    assert cases["sweep_learnt"]["baseline"] == 1


def test_a_large_batch_gives_way_in_slices_and_a_crash_among_them_doubles_no_row(rig):
    rig.edit("federation", limits={"rate": 500})
    large = batch(1, *[("s01", 1), ("s02", 1)] * 1000, value=Value.ZERO)

    def stored_rows():
        with History.open(rig.folder / "state") as history:
            reports = [it for it in history.entries() if isinstance(it, entries.Reported)]
        return [len(it.batch.times) for it in reports if it.vendor == "power"]

    with rig.serve().stream("power") as power, rig.stream("optical") as quiet:
        say(quiet, (SPAN, 1), value=Value.ZERO)
        power.send(large)
        rig.wait_for(lambda: say(quiet, (SPAN, 1), value=Value.ZERO) or stored_rows())
        rig.kill()
    assert set(stored_rows()) == {100}
    with rig.serve().stream("power") as power:
        assert power.acknowledged == 0
        power.send(large)
        power.await_ack(1)
    assert sum(stored_rows()) == 2000
