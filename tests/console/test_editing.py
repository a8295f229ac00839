"""Changing federation.yaml without disturbing the rest of it."""

import difflib
import json
import re

import pytest
import yaml

from coordinator.federation.editing import Editor
from coordinator.setup.folder import initialise
from corrobit.errors import InputError

FAILURE = {"id": 9, "kind": "span", "signatures": [{"present": ["router.4"], "within": "60s"}]}
STYLES = {
    "as shipped": lambda text: text,
    "windows": lambda text: text.replace("\n", "\r\n"),
    "dumped": lambda text: yaml.safe_dump(yaml.safe_load(text), indent=4),
    "json": lambda text: json.dumps(yaml.safe_load(text), indent=2) + "\n",
    "capitals": lambda text: text.replace("failures:", "Failures: # é").replace("sig", "Sig"),
}


@pytest.fixture
def file(tmp_path):
    initialise(tmp_path)
    return tmp_path / "federation.yaml"


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("name", ["bent-fibre", "no", "a: #b", "Fibre-cut"])
def test_adding_and_removing_gives_back_the_same_bytes(file, style, name):
    file.write_bytes(before := STYLES[style](file.read_text()).encode())
    editor = Editor(file)
    editor.put_failure(name, FAILURE)
    editor.add_signature("site-dark", {"present": ["power.1", "router.5"], "ordered": True})
    editor.save()
    failures = Editor(file).federation().failures
    assert (failures[name].id, failures["site-dark"].signatures[1].ordered) == (9, True)

    editor.set(("failures", name), None)
    editor.set(("failures", "site-dark", "signatures", 1), None)
    editor.save()
    assert file.read_bytes() == before


def test_every_comment_stays_with_its_own_line(file):
    editor = Editor(file)
    editor.put_failure("bent-fibre", FAILURE)
    editor.set(("failures", "fibre-cut", "severity"), "minor")
    editor.set(("noise", "lost"), 0.25)
    editor.set_section("noise", {"lost": 0.125, "stray": 1e-05})
    changes = difflib.ndiff(file.read_text().splitlines(), editor.text.splitlines())
    assert [it.split()[1:3] for it in changes if it[0] == "-"] == [["severity:", "critical"]]
    assert "severity: minor              # info" in editor.text
    assert "within: 60s}\n\n# For nodes" in editor.text
    assert editor.federation().settings.noise.lost == 0.125


def test_an_edit_that_would_reach_two_places_is_refused(file):
    text = file.read_text().replace("optical: {bits: 4}", "optical: &wide {bits: 8}")
    file.write_text(text.replace("router: {bits: 8}", "router: *wide"))
    with pytest.raises(InputError, match="without anchors"):
        Editor(file).set(("vendors", "optical", "bits"), 9)


def test_somebody_elses_change_is_not_overwritten(file):
    editor = Editor(file)
    file.write_text(theirs := file.read_text() + "flap: 1m\n")
    with pytest.raises(InputError, match="changed meanwhile"):
        editor.save()
    assert file.read_text() == theirs


@pytest.mark.parametrize(
    "paste",
    [
        lambda text: f"```yaml\n{text}```\n",
        lambda text: re.sub(r"(?m)^ +|(?<=:) ", lambda it: "\xa0" * len(it[0]), text),
        lambda text: re.sub(r"(?m)^ +", lambda it: "\t" * (len(it[0]) // 2), text),
    ],
    ids=["fences", "no-break spaces", "tabs"],
)
def test_a_pasted_file_is_edited_like_a_clean_one(file, paste):
    clean = Editor(file)
    file.write_text(paste(file.read_text()))
    pasted = Editor(file)
    for editor in (clean, pasted):
        editor.put_failure("bent-fibre", FAILURE | {"runbook": "Voir:\xa0le wiki"})
    pasted.save()
    assert Editor(file).federation().to_json() == clean.federation().to_json()
    assert file.read_text().count("#") == clean.text.count("#")
