from coordinator.engine import entries
from corrobit.bits import Value
from corrobit.times import format_time
from tests.engine.timeline import CUT, START, Timeline


def test_a_cut_is_probable_on_two_bits_and_exact_on_three():
    t = Timeline().set("span", "optical.0")
    assert t.open == []
    t.at(1).set("span", "router.0")
    (probable,) = t.incidents
    t.at(3).set("span", "router.1")
    (exact,) = t.incidents
    assert (probable["match"], probable["evidence"]["missing"]) == ("probable", ["router.1"])
    assert (exact["match"], exact["id"], exact["opened"]) == (
        "exact",
        probable["id"],
        format_time(START),
    )


def test_an_absent_bit_rules_out_only_while_it_is_known_to_be_one():
    t = Timeline().set("span", "router.3", *CUT)
    assert t.open == []
    t.at(1).set("span", "router.3", value=Value.UNKNOWN)
    assert t.open == [("cut", "span")]


def test_within_limits_the_spread_of_event_times_and_not_their_age():
    old = Timeline().at(9000).set("span", *CUT, happened=0)
    spread = Timeline().at(9000)
    for number, bit in enumerate(CUT):
        spread.set("span", bit, happened=100 * number)
    assert old.open == [("cut", "span")]
    assert spread.at(9020).open == [(None, "span")]


def test_order_gives_way_by_the_skew_and_no_more():
    def match(optical_late_by):
        t = Timeline().set("span", "router.0", "router.1").at(optical_late_by)
        return t.set("span", "optical.0").incidents[0]["match"]

    assert (match(1.9), match(2.1)) == ("exact", "probable")


def test_a_renewal_brings_an_old_bit_into_the_window():
    t = Timeline().set("span", "optical.0").at(200).set("span", "optical.0")
    t.at(201).set("span", "router.0", "router.1")
    assert [it["match"] for it in t.incidents if it["failure"]] == ["exact"]


def test_a_renewal_never_ends_a_standing_incident():
    t = (
        Timeline()
        .set("span", *CUT)
        .at(200)
        .set("span", "optical.0")
        .at(290)
        .set("span", "router.1")
    )
    assert t.open == [("cut", "span")]


def test_late_evidence_completes_a_failure_that_has_cleared_already():
    t = Timeline().at(1).set("span", "router.0").at(4).clear("span", "router.0")
    t.at(8).set("span", "optical.0", happened=0).clear("span", "optical.0", happened=5)
    assert t.at(20).pager == [(11, "page", "cut")]


def test_a_failure_of_another_kind_is_not_named():
    assert Timeline().set("east", *CUT).at(11).open == [(None, "east")]


def test_a_clock_in_the_future_moves_time_for_nobody():
    t = Timeline().set("east", "power.0", happened=86400).at(1).set("span", *CUT)
    assert t.at(30).pager == [(10, "page", "mains"), (11, "page", "cut")]


def test_unknown_bits_hold_an_incident_open_for_as_long_as_it_takes():
    t = Timeline().set("span", *CUT).at(20)
    t.tell(entries.FellSilent, "router", 1).tell(entries.FellSilent, "optical", 1).at(1e6)
    assert t.open == [("cut", "span")]
    assert t.incidents[0]["blind"]
    t.clear("span", "router.0", "router.1")
    assert t.open == []


def test_silence_does_not_shrink_a_failure_into_a_lesser_one():
    t = Timeline().set("east", "power.0", "power.1").at(20)
    assert t.set("east", "power.1", value=Value.UNKNOWN).open == [("dark", "east")]


def test_a_bit_is_one_while_any_of_a_vendors_nodes_says_so():
    t = Timeline().set("east", "power.0").set("east", "power.0", node=2)
    assert t.at(20).clear("east", "power.0").open == [("mains", "east")]
    assert t.at(30).clear("east", "power.0", node=2).open == []


def test_forgetting_a_silent_node_releases_its_incident_and_its_page():
    t = Timeline().set("east", "power.0", node=2).at(20).tell(entries.FellSilent, "power", 2)
    assert t.at(30).tell(entries.Forgotten, "power", 2, "me").open == []
    assert [it.kind for it in t.world.notices if it.topic == "node"] == ["page", "resolve"]


def test_an_unknown_pattern_is_listed_pages_nobody_and_becomes_the_failure():
    t = Timeline().set("span", "optical.0").at(15)
    (unknown,) = t.incidents
    assert (unknown["failure"], t.pager) == (None, [])
    (named,) = t.set("span", "router.0", "router.1").at(16).incidents
    assert (named["id"], named["failure"], named["paged"]) == (unknown["id"], "cut", True)


def test_evidence_that_is_later_than_the_flap_time_corrects_and_opens_no_twin():
    t = Timeline(flap=3).at(1).set("span", *CUT[1:]).at(2).clear("span", *CUT[1:])
    t.at(20).set("span", "optical.0", happened=0.5).clear("span", "optical.0", happened=3)
    assert [it["match"] for it in t.at(100).incidents] == ["exact"]
    assert [kind for _, kind, _ in t.pager] == ["page", "resolve"]


def test_a_bit_of_another_named_failure_is_not_unexplained():
    t = Timeline().set("span", "optical.1", "router.2").at(1).set("span", *CUT)
    assert [it["evidence"]["unexplained"] for it in t.incidents][-1] == ["router.2"]


def test_a_bit_that_turns_out_to_be_0_is_missing_and_no_longer_unknown():
    t = Timeline().set("span", "router.1", value=Value.UNKNOWN).set("span", "optical.0", "router.0")
    assert t.incidents[0]["evidence"]["unknown"] == ["router.1"]
    evidence = t.at(1).clear("span", "router.1").incidents[0]["evidence"]
    assert (evidence["missing"], evidence["unknown"]) == (["router.1"], [])
