import pytest

from coordinator.federation.file import FederationFile
from tests.node.rig import START, Rig
from vendor_node import NodeSettings, packs
from vendor_node.offline import samples
from vendor_node.recordings.logs import blocks

ANY = "device,component,scope\n*,*,site\n"


def whole_pack(folder, pack):
    bits = {name: bit for bit, name in enumerate(packs.read_pack(pack, folder).detectors)}
    return Rig.of(folder, "", ANY, f"include: {{{pack}: {bits}}}")


@pytest.mark.parametrize("pack", packs.names())
def test_every_detector_has_samples_that_pass(pack):
    settings = NodeSettings.of_pack(pack)
    for name, detector in settings.detectors.items():
        assert detector.tests
        assert detector.description
        assert not list(samples.failures(settings, name))


@pytest.mark.parametrize("pack", packs.names())
def test_the_starter_failures_fit_a_federation(tmp_path, pack):
    settings = whole_pack(tmp_path, pack).monitor.settings
    failures = packs.starter_failures("acme", settings.include, tmp_path)
    offered = packs.read_pack(pack, tmp_path).failures
    assert [len(it["signatures"]) for it in failures.values()] == [
        len(it.signatures) for it in offered.values()
    ]
    FederationFile.model_validate(
        {"name": "x", "vendors": {"acme": {"bits": 16}}, "failures": failures}
    )


@pytest.mark.parametrize(
    ("pack", "raised"),
    [
        (
            "junos",
            {
                ("link-down", "xe-0/0/0"),
                ("link-flapping", "xe-0/0/0"),
                ("isis-down", "ge-0/0/1.0"),
                ("bgp-prefix-limit", "172.17.17.1"),
                ("bgp-prefix-limit", "192.168.140.254"),
                ("hardware-alarm", ""),
            },
        ),
        (
            "iosxr",
            {
                ("link-down", "TenGigE0/2/0/4"),
                ("link-flapping", "TenGigE0/2/0/4"),
                ("isis-down", "TenGigE1/2/0/8.92"),
                ("bgp-prefix-limit", "fc00::1001"),
            },
        ),
    ],
)
def test_real_lines_reach_the_right_detectors(tmp_path, shared, pack, raised):
    monitor = whole_pack(tmp_path, pack).monitor
    for sample in sorted(shared(f"data/napalm-logs/{pack}").rglob("syslog.msg")):
        monitor.lines("log", sample.read_bytes(), START)
    assert {(it.detector.split("/")[1], it.component) for it in monitor.evidence("site")} == raised


def test_each_session_that_a_real_router_lost_is_seen_to_come_back(tmp_path, shared):
    rig = whole_pack(tmp_path, "iosxr")
    for block in blocks(shared("data/cisco-telemetry/3/logfiles/leaf1.bgpclear.log")):
        rig.monitor.lines("log", block, START, "leaf1")
    bgp_down = {name: bit for bit, name in rig.monitor.settings.bits().items()}["iosxr/bgp-down"]
    assert rig.raised(bgp_down)
    assert rig.bit(bgp_down) == 0


def test_a_packs_detector_may_stay_private_and_a_vendor_may_bring_a_pack(node, tmp_path):
    (tmp_path / "own.yaml").write_text(
        "detectors: {fan: {log: fan}, bad: {any: fan}, spare: {log: x}}"
    )
    rig = node("both: {bit: 0, all: [own/bad, ios/link-down]}", ANY, "include: [own.yaml, ios]")
    assert set(rig.monitor.settings.detectors) == {"both", "own/bad", "own/fan", "ios/link-down"}
    assert rig.line("fan").bit() == 0
    assert rig.line("%LINK-3-UPDOWN: Interface Gi1, changed state to down").bit() == 1
