import pytest

from corrobit.errors import InputError
from tests.node.rig import write_node
from vendor_node import NodeSettings
from vendor_node.offline import review


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ("{bit: 0, log: x}", 'uses bit 0, as "first" does'),
        ("{bit: 1}", "does not say what to watch"),
        ("{bit: 1, log: x, hodl: 5s}", 'Did you mean "hold"'),
        ("{bit: 1, log: '(?=x)'}", "no look-around"),
        ("{bit: 1, log: 'port (x'}", "missing \\)"),
        ("{bit: 1, log: '(?P<componnet>x)'}", 'Did you mean "component"'),
        ("{bit: 1, log: '(?P<component>x)', clear: y}", "would never clear"),
        ("{bit: 1, log: x, hold: soon}", "not a duration"),
        ("{bit: -1, log: x}", "greater than or equal to 0"),
        ("{bit: 1, metric: x}", "has no limit"),
        ("{bit: 1, metric: x, below: 5, clear_above: 4}", "no higher"),
        ("{bit: 1, metric: x, buckets: [2, 1]}", "must rise"),
        ("{bit: 4095, metric: x, buckets: [1]}", "runs past the last bit"),
        ("{bit: 1, all: [frist]}", 'Did you mean "first"'),
        ("{bit: 1, not: second}", "relies on itself"),
        ("{bit: 1, log: x, reconcile: first}", "takes no readings"),
    ],
)
def test_a_bad_detector_is_refused_at_its_line(tmp_path, detector, message):
    with pytest.raises(InputError, match=f"node.yaml:5: .*{message}"):
        NodeSettings.load(write_node(tmp_path, f"first: {{bit: 0, log: x}}\nsecond: {detector}"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("timezone: Mars/Olympus", "is no time zone"),
        ("include: juons", 'Did you mean "junos"'),
        ("include: {junos: {link-dwn: 1}}", 'Did you mean "link-down"'),
        ("include: {junos: {link-down: 0}}", "uses bit 0"),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(tmp_path, line, message):
    with pytest.raises(InputError, match=f"node.yaml:3: .*{message}"):
        NodeSettings.load(write_node(tmp_path, "a: {bit: 0, log: x}", more=line))


def test_a_bit_past_the_vendors_width_is_refused(tmp_path):
    settings = NodeSettings.load(write_node(tmp_path, "a: {bit: 4, log: x}"))
    settings.check_width(5)
    with pytest.raises(InputError, match=r'node.yaml:4: detector "a" uses bit 4, .* \(0-3\)'):
        settings.check_width(4)


@pytest.mark.parametrize(
    "paste",
    [
        lambda text: f"```yaml\n{text}```\n",
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace(": ", ":\xa0").replace("  ", "\xa0\xa0"),
        lambda text: text.replace("vendor: acme", "Vendor: \uff21CME."),
    ],
)
def test_a_pasted_file_reads_as_a_clean_one(tmp_path, paste):
    path = write_node(tmp_path, "a:\n  bit: 0\n  log: '\N{MINUS SIGN}x'")
    clean = NodeSettings.load(path)
    path.write_text(paste(path.read_text()))
    pasted = NodeSettings.load(path)
    assert (pasted.vendor, pasted.detectors) == ("acme", clean.detectors)
    assert pasted.detectors["a"].log == "\N{MINUS SIGN}x"


def test_paths_start_from_the_files_folder(tmp_path):
    settings = NodeSettings.load(write_node(tmp_path, "a: {bit: 0, log: x}"))
    assert (settings.tls, settings.inventory) == (tmp_path / "certs", tmp_path / "inventory.csv")


def test_a_review_finds_what_is_valid_but_idle(tmp_path):
    detectors = r"""
        idle: {log: '(?P<component>p0) down'}
        slow: {bit: 0, log: '(?P<component>\d+)'}
        whole: {bit: 1, log: reboot}
        unfed: {bit: 2, metric: c, above: 1}"""
    more = "timezones: {r9: UTC}\nsources: [file: x.log]"
    settings = NodeSettings.load(
        write_node(tmp_path, detectors, "device,component,scope\nr1,p0,s\n", more)
    )
    found = list(review.doubts(settings, settings.read_inventory()))
    assert [it.split('"')[1] for it in found] == ["r9", "idle", "slow", "whole", "unfed"]


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (r"log: 'LOF (?P<component>\S+)|LOS (?<component>\S+)'", 'captures "component" twice'),
        (r"sequence: ['dim (?P<component>\S+)', dark], within: 3s", "would never be completed"),
        ("log: LOS, hold: 99999999999d", "more than 100 years"),
        ("metric: c, above: 1, for: 99999999999d", "more than 100 years"),
        ("metric: c, above: nan", "finite"),
        ("metric: c, buckets: [nan]", "finite"),
    ],
)
def test_a_detector_that_could_not_work_is_refused(tmp_path, detector, message):
    with pytest.raises(InputError, match=message):
        NodeSettings.load(write_node(tmp_path, f"a: {{bit: 0, {detector}}}"))


@pytest.mark.parametrize(
    ("detector", "doubt"),
    [
        ("log: LOS, devices: ['R*', r9]", 'is for "r9"'),
        (r"log: 'LOS (?P<port>\S+)'", 'captures "port"'),
    ],
)
def test_a_detector_that_misses_its_mark_is_doubted(tmp_path, detector, doubt):
    settings = NodeSettings.load(write_node(tmp_path, f"a: {{bit: 0, {detector}}}"))
    (found,) = review.doubts(settings, settings.read_inventory())
    assert doubt in found


def test_a_metric_that_no_source_gives_is_doubted(tmp_path):
    polled = "sources: [{snmp: r1, community: x, metrics: {oper: ifOperStatus}}%s]"

    def doubts(others):
        file = write_node(tmp_path, "a: {bit: 0, metric: opper, above: 1}", more=polled % others)
        settings = NodeSettings.load(file)
        return list(review.doubts(settings, settings.read_inventory()))

    assert 'Did you mean "oper"?' in doubts("")[0]
    assert not doubts(", readings: any.csv")
