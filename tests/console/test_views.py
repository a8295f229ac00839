"""What the pages are drawn from."""

import csv
import io
import random
import time

import pytest

from coordinator.api import vendors
from coordinator.api.atlas import MOST_DRAWN, Atlas, Window
from coordinator.classifier.namer import Namer
from coordinator.console.pacing import Pacing
from coordinator.engine import Engine, entries
from coordinator.federation import Federation, Scope, Scopes
from coordinator.setup.folder import initialise
from corrobit import wire
from corrobit.bits import Change, Value
from tests.console.client import ask, issue
from tests.service.rig import SPAN, say


@pytest.fixture(scope="module")
def api(running):
    """A dark site with a probable cut as its symptom, and an incident that has ended."""
    with running.stream("power") as power, running.stream("router") as router:
        say(power, ("s01", 3), ("s02", 1))
        say(router, (SPAN, 0b1000_0011))
        running.wait_for(lambda: len(running.pager.heard("incident.page")) == 2)
        say(power, ("s02", 3), value=Value.ZERO)
        yield running.coordinator.api


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [
        ({"severity": "critical"}, [("site-dark", ["fibre-cut"])]),
        ({"show": "unacknowledged"}, [("site-dark", [])]),
        ({"scope": " S01~"}, [("fibre-cut", []), (None, [])]),
        ({"failure": "fibre-cut", "page": 2}, []),
        ({"show": "ended", "scope": "S0", "severity": "major"}, [("mains-failure", [])]),
        ({"show": "ended", "scope": "s_2"}, []),
        ({"show": "ended", "severity": "critical"}, []),
    ],
)
def test_filters_and_folding(running, api, wanted, rows):
    running.wait_for(lambda: api.call("GET", "listing", show="unknown")["rows"])
    listed = api.call("GET", "listing", **wanted)["rows"]
    assert [
        (it["incident"]["failure"], [s["failure"] for s in it["symptoms"]]) for it in listed
    ] == rows


def test_an_explanation_has_the_runner_up_and_the_reason_for_its_rank(running, api):
    dark, cut = (api.call("GET", "incidents", it["id"]) for it in running.named())
    assert dark["runner_up"] == {"failure": "mains-failure", "seen": ["power.0"], "unseen": []}
    assert (cut["weightier"], cut["older"], cut["cause"]["scope"]) == (0, 1, "s01")
    assert cut["signature"]["ordered"]
    assert cut["bits_now"]["optical.0"] == "unknown"


def test_the_network_gives_each_scope_its_worst_state(api):
    network = api.call("GET", "network", scope="s01")
    conditions = {it["scope"]: it["condition"] for it in network["marks"]}
    assert conditions == {"s01": "failed", SPAN: "symptom", "s02": "quiet"}
    assert network["focus"]["bits"] == {"power.0": "1", "power.1": "1"}
    assert len(network["links"]) == 2


def test_an_export_keeps_names_and_comments_as_text(running, api):
    url, token = running.coordinator.contact.url, issue(running.coordinator, "ada")
    id = running.named()[0]["id"]
    owner = running.coordinator.contact.token
    ask(url, "POST", f"/api/v1/incidents/{id}/ack", {"comment": "x"}, owner, Corrobit_User="=1+1")
    ask(url, "POST", f"/api/v1/incidents/{id}/comment", {"comment": 'é";\n=2+2'}, token)
    text = ask(url, "GET", "/api/v1/listing.csv?failure=site-dark", token=token).text
    (row,) = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (row["acknowledged_by"], row["comments"]) == ("'=1+1", "'=1+1: x\nada: é\";\n=2+2")
    ended = ask(url, "GET", "/api/v1/listing.csv?show=ended", token=token).text
    assert "mains-failure" in ended


async def test_stuck_and_chattering_bits_and_hidden_failures(tmp_path):
    initialise(tmp_path)
    federation, now = Federation.load(tmp_path), time.time()
    engine = Engine(federation, Namer.for_federation(federation))
    changes = [Change("s01", 1 << 7, Value.ONE, now - 90_000)]
    for step in range(10):
        value = Value.ZERO if step % 2 else Value.ONE
        changes.append(Change("s02", 1 << 6 | (step < 8) << 5, value, now - 100 + step))
    for number, change in enumerate(changes, 1):
        engine.apply(
            entries.Reported(change.time, "router", 1, 1, wire.encode_batch(number, [change]))
        )
    lost = wire.encode_batch(1, [Change("s01", 2, Value.UNKNOWN, now)])
    engine.apply(entries.Reported(now, "power", 1, 1, lost))

    trust = await vendors.trust(engine.state, now)
    assert [(it["bit"], it["scope"]) for it in trust["stuck"]] == [("router.7", "s01")]
    assert trust["chattering"] == [{"bit": "router.6", "scope": "s02", "pulses": 5}]
    assert [(it["failure"], it["scopes"], it["of"]) for it in trust["hidden"]] == [
        ("site-dark", 1, 2)
    ]
    engine.apply(entries.FellSilent(now, "router", 1))
    (cut, _) = (await vendors.trust(engine.state, now))["hidden"]
    assert (cut["failure"], cut["vendors"]) == ("fibre-cut", ["optical", "router"])


@pytest.mark.parametrize("seed", range(8))
def test_zooming_in_reaches_any_scope_of_any_network(seed):
    chance, scopes = random.Random(seed), []
    count, placed, rooted = chance.choice([1, 2, 3000, 3000]), seed % 3 / 2, chance.random() ** 3
    for number in range(count):
        parents = (
            ()
            if chance.random() < rooted
            else chance.sample(range(number), min(number, 1 + seed % 2))
        )
        at = [chance.randrange(20), chance.randrange(20)] if chance.random() < placed else []
        scopes.append(Scope(str(number), None, tuple(map(str, parents)), *at))
    atlas = Atlas(Scopes(scopes))
    assert len(atlas.sheet(Window()).cell_of) == count
    for scope in chance.sample(scopes, min(count, 5)):
        assert scope.id in atlas.sheet(atlas.around(scope.id)).cell_of
        window = Window()
        for _ in range(6):
            sheet = atlas.sheet(window)
            assert len(sheet.cells) <= MOST_DRAWN
            members, _, window = sheet.cells[sheet.cell_of[scope.id]]
        assert members == [scope.id]


def test_browsers_are_slowed_until_together_they_are_cheap():
    pacing, due, spent = Pacing(), [0.0] * 10, 0
    while (now := min(due)) < 600:
        spent += 0.015
        due[due.index(now)] = now + pacing.wait(now - 0.015, now)
    assert 0.03 < spent / 600 < 0.05
    assert Pacing().wait(0, 0.015) == 1
