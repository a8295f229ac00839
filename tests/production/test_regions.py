"""Regions shared among real replicas, on a real PostgreSQL."""

import functools
import shutil
import signal

import psycopg
import pytest

from coordinator.api.contact import Contact
from corrobit.bits import Value
from corrobit.v1 import federation_pb2 as pb
from tests.console.client import ask, cookie, issue
from tests.equipment.test_calls import watch
from tests.equipment.tools import invite, join, refused, report, stream_of
from tests.service.rig import SPAN, Rig, say


def draw(rig, first, second, span):
    rows = [f"s01,site,,{first}", f"s02,site,,{second}", f"{SPAN},span,s01 s02,{span}"]
    (rig.folder / "scopes.csv").write_text("\n".join(["scope,kind,depends_on,Region", *rows]))


def twin_of(rig):
    folder = rig.folder.with_name("second")
    shutil.copytree(rig.folder, folder, ignore=shutil.ignore_patterns("state"))
    return Rig(folder, rig.processes, rig.pager)


def holders(rig, count):
    """Once so many replicas hold all regions between them: the replica of each."""

    def shared():
        regions = rig.coordinator.api.call("GET", "regions")
        held = {it["name"]: it["replica"] for it in regions if not it["problem"]}
        return len(held) == len(regions) and len(set(held.values())) == count and held

    return rig.wait_for(shared)


def take_over(rig, old):
    contact = functools.partial(Contact.read, rig.folder / "state")
    rig.wait_for(lambda: (it := contact()) and it.token != old.coordinator.contact.token)


def paged(rig):
    return [it["failure"] for it in rig.pager.heard("incident.page")]


def silences(rig):
    return rig.pager.heard("node.page")


def cut(rig, value=pb.VALUE_ONE):
    for vendor, bits in (("optical", [0]), ("router", [0, 1])):
        with rig.channel(vendor) as channel:
            report(channel, vendor, 1, (SPAN, bits, value))


@pytest.fixture
def pair(rig, url):
    """The active replica, and another."""
    draw(rig, "north", "North", "south")
    rig.edit("federation", database=url, settle=1, recovery=0.5)
    second = twin_of(rig)
    second.edit("federation", settle=1)
    rig.serve()
    second.serve()
    holders(rig, 2)
    yield rig, second
    for it in (second, rig):
        it.coordinator.process.stop()


def test_a_cause_in_another_region_explains_a_symptom_across_a_takeover(pair):
    first, second = pair
    session = cookie(first.coordinator.contact.url, issue(first.coordinator, "ada")).split(";")[0]
    with second.stream("power") as power, second.channel("router") as router:
        say(power, ("s01", 0b11), ("mars", 1), ("s02", 0b100))
        assert sorted(it.code for it in power.refusals) == [5, 11]
        cut(second)
        results, heard = watch(router, "router"), {}
        while len(heard) < 2:
            heard |= {it.failure: it for it in next(results)}
    assert [heard[3].rank, heard[1].rank] == [1, 2]
    first.wait_for(lambda: paged(first))
    cause, symptom = second.ask("incidents")
    assert (symptom["cause"], symptom["paged"]) == (cause["id"], False)
    assert second.ask("ack", symptom["id"])[0]["acknowledged_by"]
    why = second.ask("explain", cause["id"])[0]
    assert [it["id"] for it in why["symptoms"]] == [symptom["id"]]
    assert why["bits_now"] == {"power.0": "1", "power.1": "1"}
    assert [it["scopes"] for it in second.ask("status")[0]["nodes"]] == [1, 1, 2]

    first.kill()
    take_over(second, first)
    holders(second, 1)
    page = ask(second.coordinator.api.contact().url, "GET", "/vendors", Cookie=session)
    assert (page.status, "north" in page.text) == (200, True)
    assert [it["id"] for it in second.ask("incidents")] == [cause["id"], symptom["id"]]
    assert paged(first) == ["site-dark"]
    with second.stream("power") as power:
        say(power, ("s01", 0b11), value=Value.ZERO)
    first.wait_for(lambda: paged(first) == ["site-dark", "fibre-cut"])


def test_a_silence_crosses_regions_and_a_scope_moves_with_its_incident(pair):
    first, second = pair
    (silence,) = second.ask("silence", "--scope", "s02", "--for", "1h")
    cut(second)
    (before,) = first.wait_for(lambda: [it for it in first.named() if it["silenced"]])

    draw(first, "north", "east", "north")
    reloaded = second.command("reload")
    assert ("changed the scopes" in reloaded.stdout, "active replica" in reloaded.stderr) == (1, 1)
    assert sorted(holders(first, 2)) == ["east", "north"]
    assert (first.named(), paged(first)) == ([before], [])
    second.ask("unsilence", silence["id"])
    first.wait_for(lambda: paged(first))

    second.coordinator.process.child.send_signal(signal.SIGSTOP)
    first.command("backup", "copy.db")
    holders(first, 1)
    assert first.ask("resolve", before["id"])[0]["outcome"] == "by hand"
    second.coordinator.process.child.send_signal(signal.SIGCONT)
    holders(first, 2)
    assert paged(first) == ["fibre-cut"]
    assert ": incidents 1" in second.command("backtest", "federation.yaml").stdout

    # The backup, restored to one machine, has every region in it.
    alone = Rig(first.folder.with_name("alone"), first.processes, first.pager)
    draw(alone, "north", "east", "north")
    (alone.folder / "state").mkdir(exist_ok=True)
    (first.folder / "copy.db").rename(alone.folder / "state/corrobit.db")
    assert [it["id"] for it in alone.serve().named()] == [before["id"]]
    assert alone.ask("status")[0]["regions"] == []


def test_an_enrolment_made_on_one_replica_holds_on_the_next(pair, tmp_path):
    first, second = pair
    made, certificates = invite(first, "power/7"), tmp_path / "joined"
    join(first, made, certificates)
    assert "has been used" in join(first, made, tmp_path / "thief", code=1).stderr
    first.coordinator.process.stop()
    take_over(second, first)
    with stream_of(second, certificates, "power", 7) as stream:
        say(stream, ("s01", 1))
    second.command("revoke-node", "power/7")
    with refused("UNAUTHENTICATED", "revoked"), stream_of(second, certificates, "power", 7):
        pass


def test_a_lesson_names_the_patterns_of_every_region(pair):
    first, second = pair
    with second.stream("router") as router:
        say(router, ("s01", 0b0011_0000), (SPAN, 0b0011_0000))
        first.wait_for(lambda: len(first.coordinator.incidents()) == 2)
        example = first.coordinator.incidents()[0]["id"]
        (taught,) = second.ask("teach", example, "too-hot", "--any-kind", "--yes")
        assert taught["preview"]["names_example"]
        assert [it["failure"] for it in first.named()] == ["too-hot"] * 2
        say(router, ("s01", 0b0011_0000), (SPAN, 0b0011_0000), value=Value.ZERO)
    first.wait_for(lambda: not first.named())
    second.command("label", example)
    assert first.ask("calibrate")[0]["examples"]["too-hot"] == 1


def test_a_silent_node_pages_once_and_a_region_with_no_replica_says_so(pair, url):
    first, second = pair
    first.edit("federation", silent_after=1.5)
    first.command("reload")
    holders(first, 2)
    with first.stream("power") as power:
        say(power, ("s01", 0b11))
    first.wait_for(lambda: silences(first))

    second.kill()
    regions = functools.partial(first.coordinator.api.call, "GET", "regions")
    with psycopg.connect(url, autocommit=True) as database:
        # While the dead one still counts as a replica, the other leaves it its share.
        dead = "starts_with(name, 'replica/') AND contact::json->>'active' = 'false'"
        database.execute(f"UPDATE leases SET expires = expires + 600 WHERE {dead}")
        first.wait_for(lambda: [it for it in regions() if it["problem"] == "has no replica"])
        database.execute(f"DELETE FROM leases WHERE {dead}")
    holders(first, 1)
    assert (len(silences(first)), paged(first)) == (1, ["site-dark"])


def test_a_migration_and_a_restore_lead_into_regions(rig, postgres, url, database_name):
    draw(rig, "north", "north", "south")
    cut(rig.serve())
    rig.wait_for(lambda: paged(rig))
    before = rig.named()
    rig.coordinator.process.stop()
    rig.edit("federation", database=url, flap=0.2)
    rig.command("migrate")
    assert sorted(holders(rig.serve(), 1)) == ["north", "south"]
    assert rig.named() == before
    rig.command("backup", "copy.db")
    rig.coordinator.process.stop()

    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database_name}_restored")
    rig.edit("federation", database=f"{url}_restored")
    (rig.folder / "copy.db").rename(rig.folder / "state/corrobit.db")
    rig.command("migrate")
    holders(rig.serve(), 1)
    assert rig.named() == before
    cut(rig, pb.VALUE_ZERO)
    rig.wait_for(lambda: rig.pager.heard("incident.resolve"))
    assert paged(rig) == ["fibre-cut"]
    rig.coordinator.process.stop()
