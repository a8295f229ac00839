import random

import pytest

from coordinator.engine import entries
from coordinator.learning.history import History
from corrobit.errors import InputError, UnavailableError
from tests.calibration.rig import DAY
from tests.engine.timeline import CUT, FAILURES, START

FLOOD = {"id": 9, "signatures": {"present": ["router.2", "router.3"]}}


def changes(result):
    return [
        (
            it.change,
            it.incident.scope,
            it.before and it.before.failure,
            it.after and it.after.failure,
        )
        for it in result.differences
    ]


def test_incidents_gained_lost_renamed_and_repaged(line):
    line.at(100).set("east", "router.2", "router.3").at(200).clear("east", "router.2", "router.3")
    line.at(1000).set("spur", "optical.1").at(1100).clear("spur", "optical.1")
    line.at(2000).set("west", "power.0").at(2100).clear("west", "power.0")
    line.at(3000).set("span", *CUT).save()
    quiet = FAILURES["cut"] | {"page": False}
    result = line.backtest(flood=FLOOD, fading=None, mains=None, grid=FAILURES["mains"], cut=quiet)
    assert changes(result) == [
        ("gained", "east", None, "flood"),
        ("lost", "spur", "fading", None),
        ("renamed", "west", "mains", "grid"),
        ("repaged", "span", "cut", "cut"),
    ]
    assert result.differences[0].after.paged_at == START + 110
    assert changes(line.backtest(since=1500, flood=FLOOD, fading=None)) == []


def test_a_bit_raised_before_retention_cut_the_journal_still_counts(line):
    line.at(10).set("east", "power.0").set("span", "router.3").set("spur", "optical.1")
    for day in range(1, 6):
        line.at(day * DAY).save(keeping=2.5 * DAY)
    line.set("east", "power.1").set("span", *CUT).save(keeping=2.5 * DAY)
    result = line.backtest(fading=None)
    assert result.start == START + 2 * DAY
    assert [(it.failure, it.opened) for it in result.after if it.failure] == [("dark", START + 10)]
    assert changes(result) == [("lost", "spur", "fading", None)]


@pytest.mark.parametrize("seed", range(4))
def test_an_unchanged_federation_gives_the_live_incidents_from_any_start(line, seed):
    chance, bits = random.Random(seed), line.world.engine.federation.layout.bits
    for step in range(1, 240):
        line.at(step * 3600 + chance.choice([0, 3590]))
        act = line.set if chance.random() < 0.4 else line.clear
        act(chance.choice(["east", "west", "span"]), *chance.sample(bits, 3))
        if step % 12 == 0:
            line.save(keeping=7 * DAY)
    line.save(keeping=7 * DAY).world.advance()
    for since in (0, 5.3 * DAY):
        result = line.backtest(since)
        live = [it for it, _ in line.world._incidents.values() if not it.is_withdrawn]
        live = [it for it in live if (it.resolved or 9e9) > result.start]
        assert len(live) > 10 and not result.differences
        assert {(it.scope, it.failure, it.opened, bool(it.paged)) for it in live} == {
            (it.scope, it.failure, it.opened, bool(it.paged_at))
            for it in result.after
            if it.resolved > result.start
        }


def test_a_resolve_by_hand_follows_its_incident_to_another_id(line):
    line.at(1).set("west", "router.2", "router.3").at(2).set("east", "power.0")
    line.at(60).tell(entries.ResolvedByHand, line.incidents[1]["id"], "me").save()
    found = line.backtest(flood=FLOOD).after
    assert [it.summary["outcome"] for it in found] == [None, "by hand"]


def test_a_cut_during_the_reading_is_noticed(line):
    line.at(DAY).save()
    with History.open(line.folder) as history:
        line.at(3 * DAY).save(keeping=DAY)
        with pytest.raises(UnavailableError, match="Try again"):
            list(history.entries())


def test_a_missing_store_is_not_made(tmp_path):
    with pytest.raises(InputError, match="replay --store"), History.open(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


def test_a_failure_keeps_its_name_while_its_bits_clear_one_by_one(line):
    line.at(100).set("span", *CUT).at(200).clear("span", "optical.0")
    line.at(201).clear("span", "router.0", "router.1").save()
    # It often loses its third bit, so it fits the cut's last two better than the cut does.
    rival = {
        "id": 9,
        "signatures": {"present": ["router.0", "router.1", "router.2"]},
        "rates": {"lost": {"router.2": 0.6}},
    }
    result = line.backtest(rival=rival)
    assert [(it.failure, it.resolved) for it in result.after] == [("cut", START + 201)]
