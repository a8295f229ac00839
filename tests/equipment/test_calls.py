"""`Report` and `Watch`, which share the stream's code."""

from corrobit import wire
from corrobit.v1 import federation_pb2 as pb
from corrobit.v1.federation_pb2_grpc import FederationStub
from tests.equipment.tools import refused, report

ZERO, ONE = pb.VALUE_ZERO, pb.VALUE_ONE


def watch(channel, vendor, after=0):
    request = pb.WatchRequest(vendor=vendor, results_after=after)
    for message in FederationStub(channel).Watch(request, timeout=20):
        yield [wire.decode_result(it) for it in message.results]


def test_a_report_opens_an_incident_that_a_watcher_hears_and_can_catch_up_on(running):
    with running.channel("power") as power, running.channel("router") as router:
        results = watch(router, "router")
        assert next(results) == []
        answer = report(power, "power", 1, ("s01", [0], ONE), ("mars", [0], ONE), ("s02", [2], ONE))
        assert sorted(it.code for it in answer.refusals) == [5, 11]
        (opened,) = next(results)
        assert (opened.scope, opened.failure, opened.rank) == ("s01", 2, 1)
        assert next(watch(router, "router")) == [opened]

        report(power, "power", 1, ("s01", [0], ZERO))
        (resolved,) = next(results)
        assert (resolved.incident, resolved.resolved) == (opened.incident, True)
        assert next(filter(None, watch(router, "router", after=opened.cursor))) == [resolved]


def test_calls_keep_the_streams_rules(running):
    with running.channel("power") as power:
        with refused("PERMISSION_DENIED", "for vendor power"):
            report(power, "router", 1)
        with refused("PERMISSION_DENIED", "for vendor power"):
            next(watch(power, "router"))
        with refused("INVALID_ARGUMENT", "node from 1"):
            report(power, "power", 0)
        with refused("INVALID_ARGUMENT", "no Value"):
            report(power, "power", 1, ("s01", [0], 9))
        with refused("INVALID_ARGUMENT", "No vendor has a bit 4000000000"):
            report(power, "power", 1, ("s01", [4_000_000_000], ONE))
        with running.stream("power", node=5), refused("ALREADY_EXISTS", "a stream open"):
            report(power, "power", 5)


def test_a_report_outlives_a_crash_and_a_caller_that_stops_falls_silent(rig):
    with rig.serve().channel("power") as power:
        assert not report(power, "power", 1, ("s01", [0], ONE), snapshot=True).send_snapshot
        assert [it["state"] for it in rig.ask("status")[0]["nodes"] if it["node"]] == ["connected"]
    rig.kill()
    rig.edit("federation", silent_after=1)
    with rig.serve().channel("power") as power:
        rig.wait_for(lambda: rig.pager.heard("node.page"))
        assert [it["failure"] for it in rig.named()] == ["mains-failure"]
        assert report(power, "power", 1).send_snapshot
        report(power, "power", 1, ("s01", [0], ZERO), snapshot=True)
        assert rig.named() == []
