from tests.engine.timeline import CUT, FAILURES, Timeline


def test_every_vendor_hears_a_named_failure_with_its_rank():
    t = Timeline().set("east", "power.0").at(1).set("span", *CUT).at(2).set("west", "power.0")
    assert t.told("optical") == t.told("power") == [("east", 2, 1), ("span", 1, 1), ("west", 2, 3)]


def test_no_known_failure_goes_only_to_vendors_with_a_bit_set():
    t = Timeline().set("span", "router.2").at(10)
    assert (t.told("router"), t.told("optical"), t.told("power")) == ([("span", 0, 1)], [], [])


def test_a_rank_gives_away_nothing_of_results_that_a_vendor_may_not_hear():
    t = Timeline(audience="involved").set("span", *CUT).at(1).set("east", "power.0")
    assert t.told("power") == [("east", 2, 1)]
    assert t.told("router") == [("span", 1, 1)]


def test_a_vendor_that_may_not_know_the_corrected_name_only_hears_the_old_one_end():
    t = Timeline(failures=FAILURES | {"dark": FAILURES["dark"] | {"audience": ["power"]}})
    t.set("east", "power.0").at(1).set("east", "power.1")
    assert t.told("power") == [("east", 2, 1), ("east", 3, 1)]
    assert [(it.failure, it.resolved) for it in t.world.results["router"]] == [
        (2, False),
        (2, True),
    ]
