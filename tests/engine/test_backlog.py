"""A node or the coordinator was away, and the past arrives all at once."""

import pytest

from coordinator.engine import entries
from tests.engine.timeline import CUT, Timeline

DARK = ("power.0", "power.1")
ROUTER = CUT[1:]


def spell(t, scope, bits, start, end=None):
    t.set(scope, *bits, happened=start)
    return t if end is None else t.clear(scope, *bits, happened=end)


def paged(t):
    return sorted(it["failure"] for it in t.at(9000).incidents if it["paged"])


@pytest.mark.parametrize("cause_first", [False, True])
@pytest.mark.parametrize(
    ("dark", "pages"),
    [
        ((995, 1090), ["dark"]),
        ((1005, 1090), ["dark"]),
        ((10, None), ["dark"]),
        ((10, 100), ["cut", "dark"]),
        ((1500, 1600), ["cut", "dark"]),
        ((1500, None), ["cut", "dark"]),
    ],
)
def test_a_cause_explains_only_what_happened_while_it_stood(dark, pages, cause_first):
    t = Timeline().at(2000)
    for it in [("span", ROUTER, 1000, 1100), ("east", DARK, *dark)][:: -1 if cause_first else 1]:
        spell(t, *it)
    assert paged(t) == pages


@pytest.mark.parametrize(
    ("window", "pages"), [((0, 1200), []), ((0, 1050), ["cut"]), ((1900, 3000), ["cut"])]
)
def test_a_silence_covers_only_what_happened_in_its_window(window, pages):
    t = Timeline().silence("east", None, *window).at(2000)
    t.world.restart()
    assert paged(spell(t, "span", ROUTER, 1000, 1100)) == pages


def test_a_lifted_silence_covers_nothing_after_it_was_lifted():
    t = Timeline().silence("east").at(500).tell(entries.Unsilenced, "s", "me").at(2000)
    assert paged(spell(t, "span", ROUTER, 1000, 1100)) == ["cut"]


def test_a_slow_clock_is_not_taken_for_a_backlog():
    t = Timeline().at(4000).set("east", *DARK).set("span", *ROUTER, happened=400)
    assert paged(t.at(4008).clear("span", *ROUTER, happened=408)) == ["dark"]
