import json
import re

import pytest

from coordinator.federation import Federation
from coordinator.federation.editing import Editor
from coordinator.learning.fragments import merge, read
from coordinator.learning.revision import apply
from corrobit.errors import InputError
from tests.support import run
from vendor_node.settings import NodeSettings

FEDERATION = """\
name: t
vendors: {a: {bits: 4}, b: {bits: 4}}
scopes: [here]
failures:
  cut:  # the usual one
    id: 1
    signatures:
      - {present: [a.0, b.0, a.1], absent: [a.3], ordered: true}
      - {present: [a.2, b.2]}
  new:
    id: 2
    signatures: {present: awaited, within: 5s}
"""
NODE = """\
vendor: a
inventory: secret-inventory.csv
detectors:
  secret-one: {bit: 2, log: secret pattern, description: secret words}
  secret-two: {bit: 0, log: secret other}
  secret-helper: {log: secret third}
decode: {1: {meaning: secret meaning}}
"""


def save(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def merged(folder, **failures):
    editor = Editor(save(folder, "federation.yaml", FEDERATION))
    files = [
        save(folder, vendor, f"format: 1\nvendor: {vendor}\nfailures:\n  {its}")
        for vendor, its in failures.items()
    ]
    before = editor.federation()
    apply(merge(before, read(before, files)), editor)
    return editor


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_fragment_holds_nothing_but_ids_and_bit_numbers(tmp_path, options):
    declared = "fragments: {2: {present: [secret-one], absent: 0}, 1: []}"
    printed = run("corrobit-node", "fragments", save(tmp_path, "a.yaml", NODE + declared), *options)
    words = set(re.findall(r"[a-z]+", printed.stdout))
    assert words == {"format", "vendor", "a", "failures", "present", "absent"}
    federation = Federation.load(save(tmp_path, "federation.yaml", FEDERATION))
    cut, new = merge(federation, read(federation, [save(tmp_path, "sent", printed.stdout)]))
    assert (cut.present, new.present, new.absent) == (("b.0",), ("a.2",), ("a.0",))


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("1: [secret-on]", 'Did you mean "secret-one"'),
        ("1: [secret-helper]", "no detector with a bit"),
        ("1: [3]", "no detector with a bit"),
        ("1: {present: 0, absent: secret-two}", "both present and absent"),
        ("cut: [0]", "integer"),
    ],
)
def test_a_wrong_declaration_is_refused_at_its_line(tmp_path, declared, message):
    with pytest.raises(InputError, match=f"a.yaml:9: .*{message}"):
        NodeSettings.load(save(tmp_path, "a.yaml", f"{NODE}fragments:\n  {declared}"))


@pytest.mark.parametrize(
    ("bits", "present"),
    [("[0, 1]", "a.0, b.0, a.1"), ("[2, 1, 0]", "a.2, b.0, a.1, a.0"), ("1", "a.1, b.0")],
)
def test_a_vendor_changes_its_own_bits_in_their_places(tmp_path, bits, present):
    text = merged(tmp_path, a=f"1: {{present: {bits}, absent: 3}}").text
    assert text == FEDERATION.replace("a.0, b.0, a.1", present)


def test_an_awaited_failure_is_named_only_once_it_has_bits(tmp_path):
    assert list(merged(tmp_path).federation().failures) == ["cut"]
    editor = merged(tmp_path, b="2: [3]", a="2: [1]")
    assert editor.text == FEDERATION.replace("awaited", "[b.3, a.1]")
    assert editor.federation().failures["new"].signatures[0].within == 5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "7: [0]"}, "a:4: no failure has the id 7"),
        ({"a": "1: [4]"}, "a:4: a.4 is out of range"),
        ({"a": "1: [b.0]"}, "a:4: .*integer"),
        ({"a": "1: {present: 0, note: hello}"}, "a:4: .*not a setting"),
        ({"c": "1: [0]"}, 'c:2: "c" is no vendor'),
        ({"a": "1: []", "b": "1: []"}, "leave cut with no bit"),
    ],
)
def test_a_wrong_fragment_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        merged(tmp_path, **files)


def test_nothing_reaches_the_live_file_unasked(tmp_path):
    live = save(tmp_path, "federation.yaml", FEDERATION)
    live.chmod(0o600)
    sent = save(tmp_path, "sent", "format: 1\nvendor: a\nfailures: {2: [1]}")
    shown = run("corrobit", "fragments", sent, "--json", cwd=tmp_path)
    assert json.loads(shown.stdout)["signatures"][0]["present"] == ["a.1"]
    assert "--force" in run("corrobit", "fragments", sent, "-o", live, cwd=tmp_path, code=2).stderr
    run("corrobit", "fragments", sent, "-o", "new.yaml", cwd=tmp_path)
    assert live.read_text() == FEDERATION
    assert (tmp_path / "new.yaml").stat().st_mode == live.stat().st_mode
