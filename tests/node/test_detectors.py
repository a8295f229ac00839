import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.node.rig import Rig

LOS = r"los: {bit: 0, log: 'RAISE (?P<component>\S+)', clear: 'CLEAR (?P<component>\S+)'}"


def test_a_log_bit_stands_while_any_component_holds_it(node):
    rig = node(LOS)
    assert rig.bit(0, "span") == 0
    assert rig.at(1).line("RAISE p0").at(5).line("RAISE p1").bit(0, "span") == 1
    assert rig.at(9000).line("CLEAR p0").bit(0, "span") == 1
    assert rig.line("CLEAR p1").bit(0, "span") == 0
    assert rig.raised() == [1, 5]
    assert rig.bit(0, "site") == 0


def test_without_a_clear_it_drops_a_minute_after_the_last_match(node):
    rig = node("a: {bit: 0, log: boom}").line("boom").at(30).line("boom")
    assert rig.at(89.9).bit() == 1
    assert rig.at(90).bit() == 0


def test_a_clear_that_repeats_the_alarms_words_raises_nothing(node):
    assert node("a: {bit: 0, log: LOS, clear: LOS cleared}").line("LOS cleared").raised() == []


def test_renewals_leave_at_most_once_a_second_and_the_last_is_not_lost(node):
    rig = node("a: {bit: 0, log: boom}")
    for tenth in range(16):
        rig.at(tenth / 10).line("boom")
    assert rig.at(10).raised() == [0, 0.9, 1.5]


def test_instances_of_one_component_clear_apart(node):
    rig = node(r"a: {bit: 0, log: 'set (?P<instance>\d)', clear: 'gone (?P<instance>\d)'}")
    rig = rig.line("set 1").line("set 2").restarted(5)
    assert rig.line("gone 1").bit() == 1
    assert rig.line("gone 2").bit() == 0


def test_a_detector_can_be_narrowed_to_devices_or_capture_its_own(node):
    rig = node(r"""
        a: {bit: 0, log: boom, devices: R2*}
        b: {bit: 1, log: 'lost (?P<device>\w+)'}""")
    assert rig.line("boom").line("lost r2", host="nms").values()["site", 1] == 1
    assert rig.bit(0) == 0
    assert rig.line("boom", host="r2").bit(0) == 1


@given(st.lists(st.tuples(st.integers(0, 12), st.booleans()), max_size=25))
def test_count_agrees_with_counting(tmp_path_factory, steps):
    rig = Rig.of(tmp_path_factory.getbasetemp(), "a: {bit: 0, log: CRC, count: 3, window: 10.5s}")
    now, seen = 0, []
    for gap, happens in steps:
        rig.at(now := now + gap)
        if happens:
            rig.line("CRC")
            seen.append(now)
        assert rig.bit() == (sum(now - it < 10.5 for it in seen) >= 3)


def test_a_repeated_message_counts_as_often_as_it_says(node, faults):
    detectors = "".join(
        f"c{n}: {{bit: {n}, log: CRC burst, count: {n}, window: 1m}}\n" for n in (4, 5)
    )
    rig = node(detectors, "device,scope\nrtr5.example.net,site\n").at(495)
    rig.monitor.lines("log", faults["message-repeated"]["input"].encode(), rig.now)
    assert (rig.bit(4), rig.bit(5)) == (1, 0)


def test_absence_awaits_listed_devices_from_the_start(node):
    rig = node("a: {bit: 0, expect: alive, every: 30s, devices: r1}")
    assert rig.at(29).line("alive").at(58).bit() == 0
    assert rig.at(60).raised() == [59]
    assert "did not come" in rig.monitor.evidence("site")[0].text
    assert rig.line("alive").bit() == 0


def test_time_spent_deaf_is_no_absence_but_a_standing_one_survives(node):
    rig = node("a: {bit: 0, expect: alive, every: 30s}")
    rig.monitor.down("log", rig.at(10).now)
    assert rig.at(500).bit() is None
    rig.monitor.up("log", "lines", rig.now)
    assert (rig.at(529).bit(), rig.at(530).bit()) == (0, 1)
    rig = rig.restarted(600)
    rig.monitor.up("log", "lines", rig.now)
    assert rig.bit() == 1


@given(st.lists(st.tuples(st.integers(2, 6), st.sampled_from("abc")), max_size=16))
def test_sequence_agrees_with_a_search(tmp_path_factory, steps):
    detector = "s: {bit: 0, sequence: [step-a, step-b, step-c], within: 12.5s, hold: 1s}"
    rig = Rig.of(tmp_path_factory.getbasetemp(), detector)
    now, since, right = 0, [], []
    for gap, letter in steps:
        rig.at(now := now + gap).line(f"step-{letter}")
        recent = "".join(it for time, it in since if now - time <= 12.5)
        since.append((now, letter))
        if letter == "c" and "b" in recent.partition("a")[2]:
            right.append(now)
            since = []
    assert rig.raised() == right


def test_threshold_waits_then_needs_its_clearing_level(node):
    rig = node("a: {bit: 0, metric: dbm, below: -28, clear_above: -26, for: 30s}")
    assert rig.bit() is None
    timeline = [(0, -29, 0), (20, -27, 0), (30, -29, 0), (59, -30, 0), (61, -27, 1), (70, -25, 0)]
    assert [rig.read(at, dbm=value).bit() for at, value, _ in timeline] == [
        it[2] for it in timeline
    ]
    assert rig.raised() == [60]
    assert rig.monitor.evidence("site")[-1].text == "dbm = -29"


def test_a_late_reading_is_left_out_and_counted(node):
    rig = node("a: {bit: 0, metric: volts, below: 44}").read(10, volts=40).read(5, volts=50)
    assert (rig.bit(), rig.monitor.counters.late_readings) == (1, 1)


@pytest.mark.parametrize(
    ("case", "detector", "right"),
    [
        ("counter-reset", "rate: x, above: 100", [None, 0, None, 1]),
        ("zero-and-nan", "metric: x, below: 44", [0, 1, 1, None, 0]),
    ],
)
def test_field_faults(node, faults, case, detector, right):
    rig = node(f"a: {{bit: 0, {detector}}}")
    samples = faults[case]["input"]["samples"]
    assert [rig.read(at, x=float(value)).bit() for at, value in samples] == right


def test_buckets_are_a_one_hot_with_hysteresis(node):
    rig = node("a: {bit: 0, metric: c, buckets: [40, 70], hysteresis: 2}")
    found = [
        [rig.read(at, c=c).bit(n) for n in range(3)] for at, c in enumerate([20, 41, 43, 99, None])
    ]
    assert found == [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [None] * 3]


def test_a_trend_warns_ahead_and_one_stray_reading_does_not(node):
    detector = "a: {bit: 0, trend: dbm, below: -28, horizon: 1h}"
    falling, steady = node(detector), node(detector)
    for step in range(100):
        falling.read(step * 300, dbm=-20 - step / 10)
        steady.read(step * 300, dbm=-27 if step == 50 else -20)
    assert falling.raised() == [pytest.approx(80 * 300 - 3600, abs=300)]
    assert (steady.raised(), steady.bit()) == ([], 0)


def test_a_baseline_is_learned_for_each_device_and_a_fault_does_not_widen_it(node):
    rig, noise = node("a: {bit: 0, baseline: pps}"), random.Random(1).gauss
    for at in range(200):
        rig.read(at, pps=noise(100, 5)).read(at, device="r2", pps=noise(9000, 50))
        assert rig.bit() == (None if at < 30 else 0)
    assert all(rig.read(at, pps=9000).bit() for at in range(200, 400))
    assert rig.read(400, pps=100).bit() == 0


def test_gates_use_three_values_and_private_operands_stay_private(node):
    rig = node("""
        hot: {metric: c, above: 70}
        fan: {log: fan failed}
        both: {bit: 0, all: [hot, fan]}
        either: {bit: 1, any: [hot, fan]}
        calm: {bit: 2, not: either}""")

    def bits():
        return [rig.bit(number) for number in range(3)]

    assert bits() == [0, None, None]
    rig.read(1, c=20)
    assert bits() == [0, 0, 1]
    rig.at(2).line("fan failed").read(3, c=None)
    assert bits() == [None, 1, 0]
    rig.read(9, c=80)
    assert bits() == [1, 1, 0]
    assert rig.raised(0) == [9]
    assert max(change.bits for change in rig.changes + rig.monitor.snapshot(rig.now)) < 8
    assert {(it.bit, it.detector) for it in rig.monitor.evidence("site")} == {
        (None, "hot"),
        (None, "fan"),
    }


def test_a_stuck_bit_is_reconciled_by_a_later_poll(node):
    rig = node("""
        a: {bit: 0, log: link down, clear: link up, reconcile: oper}
        oper: {metric: status, above: 1}""").line("link down")
    assert rig.read(1, status=1).bit() == 1
    assert rig.read(30, status=2).bit() == 1
    assert rig.read(60, status=1).bit() == 0


def test_a_bit_expires_to_unknown_and_comes_back_with_news(node):
    rig = (
        node("""
        a: {bit: 0, log: link down, clear: link up, expire: 1h}
        b: {bit: 1, metric: c, above: 70, expire: 1h}""")
        .line("link down")
        .read(0, c=20)
    )
    assert (rig.at(3599).bit(0), rig.bit(1)) == (1, 0)
    assert (rig.at(3600).bit(0), rig.bit(1)) == (None, None)
    assert (rig.line("link up").read(3601, c=20).bit(0), rig.bit(1)) == (0, 0)
