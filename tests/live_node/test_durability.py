"""Links that break and processes that are killed: nothing is lost, and nothing comes twice."""

import json
import random
import shutil

from tests.live_node.rig import Coordinator, append, line
from tests.support import run
from vendor_node import Node


def incidents(coordinator, node):
    listed = run("corrobit", "incidents", "--json", cwd=coordinator.folder).stdout
    found = [json.loads(row) for row in listed.splitlines()]
    return sorted(it["scope"] for it in found if it["scope"] in node.scopes)


def test_an_outage_while_the_link_is_cut_outlives_a_kill_and_arrives(new_node, cable):
    node = new_node(via=cable).connect()
    node.settled({})
    cable.cut()
    node.syslog("RAISE LOS port=p0")
    node.until(lambda: node.status()["link"]["changes"] == 3)
    node.syslog("CLEAR LOS port=p0", "RAISE LOS port=p1")
    node.until(lambda: node.status()["link"]["changes"] == 5)
    assert "DOWN" in node.command("status").stdout
    node.kill()
    cable.plugged = True
    node.connect().settled({1: [0]})
    ended = dict(zip(node.scopes, [True, False], strict=True))
    node.until(lambda: {it["scope"]: it["resolved"] for it in node.results(2)} == ended)
    assert len({it["incident"] for it in node.results(2)}) == 2


def test_results_that_a_node_missed_come_once(new_node, coordinator):
    node = new_node().connect()
    node.syslog("RAISE LOS port=p0")
    node.results(1)
    node.stop()
    address, number = node.settings["coordinator"], next(coordinator.free_numbers)
    with Node("optical", address, tls=node.settings["tls"], node=number) as sister:
        sister.set(node.scopes[1], ones=[1])
        sister.flush()
        sister.set(node.scopes[1], zeros=[1])
    node.connect().syslog("CLEAR LOS port=p0")
    told = [(it["failure"], it["resolved"]) for it in node.results(4)]
    assert sorted(told) == [(1, False), (1, True), (2, False), (2, True)]


def test_kills_in_the_middle_of_a_log_lose_and_double_nothing(new_node, coordinator):
    """Each port's bit needs exactly its three lines, and a fourth would raise another."""
    pattern = r"CRC port=(?P<component>\S+)"
    detectors = {
        name: {"bit": bit, "log": pattern, "count": count, "window": "1h"}
        for name, bit, count in [("thrice", 0, 3), ("once-too-often", 1, 4)]
    }
    node = new_node(ports=200, sources=[{"file": "a.log"}], detectors=detectors)
    log, chance = node.folder / "a.log", random.Random(0)
    lines = [line(f"CRC port=p{port}") for port in range(200)] * 3
    chance.shuffle(lines)
    log.touch()
    for start in range(0, 600, 150):
        node.connect()
        for number, text in enumerate(lines[start : start + 150]):
            append(log, text)
            if number % 30 == 0:
                node.until(lambda n=number: node.status()["counters"]["matches"] >= n)
        node.kill()
    node.connect().settled({port: [0] for port in range(200)})
    assert incidents(coordinator, node) == sorted(node.scopes)
    assert not node.status()["link"]["refusals"]


def test_a_full_spool_drops_the_oldest_and_still_ends_in_the_right_state(new_node, cable):
    node = new_node(via=cable, spool={"limit": "1KiB"}).connect()
    node.settled({})
    cable.cut()
    node.syslog("RAISE LOS port=p1")
    flap = ["RAISE LOS port=p0", "CLEAR LOS port=p0"] * 10
    node.until(lambda: node.syslog(*flap) or node.status()["spool"]["dropped_changes"])
    assert "the spool is full" in node.log
    cable.plugged = True
    node.settled({1: [0]})
    node.until(lambda: node.scopes[1] in [it["scope"] for it in node.status()["incidents"]])


def test_certificates_are_read_again_at_each_dial(new_node, cable, coordinator, tmp_path):
    certificates = shutil.copytree(coordinator.folder / "certs", tmp_path / "certs")
    node = new_node(via=cable, tls=str(certificates)).connect()
    (certificates / "optical.crt").write_text("half copied")
    cable.cut()
    cable.plugged = True
    node.says("is not a PEM certificate")
    shutil.copy(coordinator.folder / "certs" / "optical.crt", certificates)
    node.says("connected", times=2)


def test_a_node_carries_on_through_a_kill_of_the_coordinator(new_node, tmp_path):
    node = new_node()
    own = Coordinator(tmp_path, node.scopes)
    node.write(coordinator=f"127.0.0.1:{own.port}", tls=str(tmp_path / "certs"))
    try:
        own.start()
        node.connect().syslog("RAISE LOS port=p0")
        (opened,) = node.results(1)
        own.kill()
        node.syslog("CLEAR LOS port=p0")
        own.start()
        _, resolved = node.results(2)
    finally:
        own.kill()
    assert (resolved["incident"], resolved["resolved"]) == (opened["incident"], True)
