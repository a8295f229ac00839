import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from corrobit.bits import Value, numbers_in
from tests.node.rig import START, Rig, write_node
from vendor_node import NodeSettings
from vendor_node.monitor.tracks import Tracker

LOS = r"los: {bit: 0, log: 'RAISE (?P<component>\S+)', clear: 'CLEAR (?P<component>\S+)'}"
MIXED = f"""{LOS}
blip: {{bit: 1, log: blip, hold: 7s}}
burst: {{log: blip, count: 2, window: 9s}}
hot: {{bit: 2, metric: c, above: 70, for: 5s}}
band: {{bit: 3, metric: c, buckets: [75], expire: 20s}}
quiet: {{bit: 5, all: hot, not: burst}}
"""
STEPS = st.lists(
    st.tuples(
        st.sampled_from([0, 0.25, 1, 6]),
        st.sampled_from(["RAISE p0", "RAISE p1", "CLEAR p0", "CLEAR p1", "blip", 20, 72, 80, None]),
        st.sampled_from(["r1", "r2"]),
    ),
    max_size=30,
)


def take_step(rig, now, what, device):
    if isinstance(what, str):
        return rig.at(now).line(what, device)
    return rig.at(now).read(now, device, c=what)


def test_a_dead_source_makes_its_bits_unknown_until_it_is_back(node):
    rig = node(MIXED).line("RAISE p0").read(0, c=20)
    before = rig.values()
    rig.monitor.down("log", rig.now)
    assert {bit for _, bit in rig.values()} == {2, 3, 4, 5}
    rig.monitor.up("log", "lines", rig.at(5).now)
    assert rig.values() == before
    assert rig.raised() == [0, 0]


def test_one_stale_device_leaves_a_one_alone_but_not_a_zero(node):
    rig = node("hot: {bit: 0, metric: c, above: 70}").read(0, c=80).read(0, "r2", c=20)
    rig.monitor.down("poll", rig.now, "R2")
    assert rig.bit() == 1
    assert rig.read(1, c=20).bit() is None
    rig.monitor.up("poll", "readings", rig.now, "r2")
    assert rig.bit() == 0


def test_only_the_devices_behind_a_dead_source_go_unknown(node):
    rig = node("a: {bit: 0, log: blip}", "device,scope\nr1,one\nr2,two\nr3,unheard\n")
    rig.line("blip").line("blip", "r2", source="other").at(100)
    rig.monitor.down("other", rig.now)
    assert rig.values() == {("one", 0): 0}


@given(STEPS, st.sets(st.integers(0, 30)))
def test_the_changes_always_add_up_to_the_snapshot(tmp_path_factory, steps, outages):
    rig, now = Rig.of(tmp_path_factory.getbasetemp(), MIXED), 0
    for number, (gap, what, device) in enumerate(steps):
        take_step(rig, now := now + gap, what, device)
        if number in outages:
            rig.monitor.down(["log", "poll"][number % 2], rig.now)
        values, rows = rig.values(), rig.monitor.snapshot(rig.now)
        assert values == {
            (row.scope, bit): int(row.value is Value.ONE)
            for row in rows
            for bit in numbers_in(row.bits)
        }


@given(STEPS, STEPS)
def test_a_restart_changes_nothing(tmp_path_factory, before, after):
    rig, now = Rig.of(tmp_path_factory.getbasetemp(), MIXED), 0
    for gap, what, device in before:
        take_step(rig, now := now + gap, what, device)
    again = rig.restarted(now := now + 3)
    assert again.values() == {}
    again.monitor.up("log", "lines", again.now)
    again.monitor.up("poll", "readings", again.now)
    for gap, what, device in [(0, "nothing", "r1"), *after]:
        now += gap
        assert (
            take_step(again, now, what, device).values()
            == take_step(rig, now, what, device).values()
        )


def test_state_follows_a_detector_to_a_new_bit_but_not_to_a_new_kind(node, tmp_path):
    rig = node(MIXED).at(3).line("RAISE p0").line("blip")
    edited = LOS.replace("bit: 0", "bit: 7") + "\nblip: {bit: 1, log: blip, count: 2, window: 1m}"
    rig = rig.restarted(5, NodeSettings.load(write_node(tmp_path, edited)))
    rig.monitor.up("log", "lines", rig.now)
    assert (rig.raised(7), rig.bit(1)) == ([3], 0)
    assert rig.monitor.evidence("span")[0].text.endswith("RAISE p0")


def test_catching_up_sends_only_what_still_stands(node):
    rig = Rig(node(MIXED).monitor.settings).at(3600)
    old = [
        "00:01 r1 a: RAISE p0",
        "00:02 r1 a: blip",
        "00:03 r1 a: CLEAR p0",
        "00:09 r1 a: RAISE p1",
    ]
    rig.monitor.catch_up("log", "".join(f"Jan  1 00:{it}\n" for it in old).encode(), rig.now)
    assert rig.values() == {}
    rig.monitor.up("log", "lines", rig.now)
    assert (rig.raised(0), rig.raised(1), rig.bit(1)) == ([9], [], 0)


def test_a_hold_runs_from_the_arrival_of_a_line_whose_clock_is_behind(node):
    rig = node("a: {bit: 0, log: blip}").at(7200)
    rig.monitor.lines("log", b"Jan  1 00:00:00 r1 a: blip", rig.now)
    assert (rig.at(7259).bit(), rig.at(7260).bit(), rig.raised()) == (1, 0, [0])


def test_each_device_may_have_its_own_zone(node):
    more = "timezone: Europe/Paris\ntimezones: {R2: utc}"
    rig = node("a: {bit: 0, log: blip}", more=more).at(60)
    rig.monitor.lines("log", b"Jan  1 01:00:05 r1 a: blip", rig.now)
    rig.monitor.lines("log", b"Jan  1 00:00:09 r2 a: blip", rig.at(70).now)
    assert rig.raised() == [5, 9]


def test_reset_clears_only_what_was_chosen(node):
    rig = node(MIXED).line("RAISE p0").line("blip")
    assert rig.monitor.reset(rig.now, scope="site", detector="los") == 0
    assert rig.monitor.reset(rig.now, scope="span") == 1
    assert (rig.bit(0, "span"), rig.bit(1)) == (0, 1)


def test_what_the_inventory_lacks_is_counted_and_never_guessed(node):
    rig = node(LOS).line("RAISE p9").line("RAISE p0", "stranger")
    assert rig.raised() == []
    assert rig.monitor.counters.missing == {("r1", "p9"): 1, ("stranger", "p0"): 1}


def test_past_the_limit_of_components_a_bit_is_unknown_until_reset(node):
    rig = node(LOS, more="max_tracked: 1").line("RAISE p0").line("RAISE p1").line("CLEAR p0")
    assert (rig.bit(0, "span"), rig.monitor.counters.over_limit) == (None, 1)
    rig.monitor.reset(rig.now)
    assert rig.bit(0, "span") == 0


def test_memory_stays_flat_while_components_come_and_go(node, monkeypatch):
    monkeypatch.setattr("vendor_node.monitor.tracks._CACHED_PLACES", 100)
    rig = node(r"a: {bit: 0, log: 'blip (?P<component>\d+)', hold: 1s}", "device,scope\nr1,site\n")
    sizes = []
    tracemalloc.start()
    for second in range(4000):
        rig.monitor.lines("log", b"r1: blip %d" % second, START + second, "r1")
        assert rig.monitor.take()
        if second in (1999, 3999):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000


def test_a_polled_device_that_fails_costs_only_its_own_tracks(tmp_path, monkeypatch):
    devices = [f"r{number}" for number in range(50)]
    inventory = "device,scope\n" + "".join(f"{it},{it}\n" for it in devices)
    rig = Rig.of(tmp_path, "hot: {bit: 0, metric: c, above: 70}", inventory)
    for device in devices:
        rig.read(1, device, c=80)
    walks = []
    walk = Tracker.__iter__
    monkeypatch.setattr(Tracker, "__iter__", lambda self: walks.append(1) or walk(self))
    for device in devices[1:]:
        rig.monitor.down("poll", rig.now, device.upper())
    assert rig.values() == {("r0", 0): 1}
    for device in devices:
        rig.monitor.up("poll", "readings", rig.now, device)
    assert (len(rig.values()), walks) == (50, [])

    rig.monitor.down("poll", rig.now)
    assert not rig.values()
    rig.monitor.up("poll", "readings", rig.now, "r7")  # One answer shows that the source is back.
    assert len(rig.values()) == 50
