"""Lessons, labels and versions, on a running coordinator."""

import pytest

from coordinator.federation import Federation
from coordinator.federation.editing import Editor
from coordinator.learning.history import History
from coordinator.setup.folder import initialise
from coordinator.teaching import lessons, patterns
from coordinator.teaching.lessons import Lesson
from corrobit.bits import Value
from corrobit.errors import InputError
from tests.service.rig import SPAN, say


def unknown_patterns(rig, count):
    def found():
        listed = [it for it in rig.coordinator.incidents() if not it["failure"]]
        return len(listed) == count and {it["scope"]: it["id"] for it in listed}

    return rig.wait_for(found)


def test_a_lesson_is_previewed_written_kept_and_rolled_back(rig):
    file = rig.folder / "federation.yaml"
    file.write_text(old := f"# Ours.\n{file.read_text()}# The end.\n")
    api = rig.serve().coordinator.api
    with rig.stream("router") as router:
        say(router, ("s01", 0b0011_0000), ("s02", 0b0111_0000))
        example = unknown_patterns(rig, 2)["s01"]
        (pattern,) = rig.ask("teach")
        assert pattern["bits"] == {"router.4": 2, "router.5": 2, "router.6": 1}

        assert "2 gained" in rig.command("teach", example, "too-hot", input="").stdout
        assert file.read_text() == old
        (taught,) = rig.ask("teach", example, "too-hot", "--within", "1m", "--yes")
        assert (taught["version"]["changes"], taught["preview"]["names_example"]) == (
            ["added too-hot"],
            True,
        )
        assert [it["failure"] for it in rig.named()] == ["too-hot"] * 2
        assert set(old.splitlines()) < set(file.read_text().splitlines())
        say(router, ("s01", 0b0011_0000), value=Value.ZERO)
    assert "too-hot at s01" in rig.command("label", example).stdout
    with History.open(rig.folder / "state") as history:
        (label,) = history.archive.labels()
    assert (label.scope, label.failure, label.start < label.end) == ("s01", "too-hot", True)

    file.write_text(old)
    assert "older than what was taught of too-hot" in rig.command("reload").stdout
    rig.kill()
    assert rig.serve().coordinator.api.call("GET", "status")["kept"] == ["too-hot"]
    assert [it["failure"] for it in rig.named()] == ["too-hot"]

    assert "removed too-hot" in rig.command("rollback", 1).stdout
    assert not rig.named()
    assert file.read_text().replace("\nlessons: 1\n", "") == old
    rig.command("teach", example, "too-cold", "--no-preview", "--yes")
    assert Federation.load(file).failures["too-cold"].id == 5
    api.call("POST", "versions", "2", "restore")
    assert Federation.load(file).failures["too-hot"].id == 4
    assert [it["number"] for it in rig.ask("versions")] == [5, 4, 3, 2, 1]

    editor = Editor(file)
    editor.set(("failures", "too-hot"), None)
    editor.save()
    assert api.call("POST", "reload") == {"changes": ["removed too-hot"], "kept": []}


@pytest.fixture(scope="module")
def example(running):
    with running.stream("router") as router:
        say(router, (SPAN, 0b1100))
        return unknown_patterns(running, 1)[SPAN]


@pytest.mark.parametrize(
    ("lesson", "words"),
    [
        ({"name": " "}, "name: a failure's name has"),
        ({"present": []}, "at least one bit"),
        ({"present": "router.9"}, "router has 8 bits"),
        ({"absent": "Router.2"}, "router.2 is both present and absent"),
        ({"present": "router.2 router.3", "absent": "router.3"}, "router.3 is both"),
        ({"name": "Fibre Cut"}, "There is a failure fibre-cut already"),
        ({"within": "soon"}, "is not a duration"),
        ({"severty": "minor"}, 'severty: is not a setting here. Did you mean "severity"'),
        ({"name": "site-dark"}, "is a failure of a site"),
        ({"name": "fibre-cut", "severity": "info"}, "only gains a signature"),
        ({"incident": "ffff"}, "no incident"),
        ({"incident": "ffff\ud800"}, "incident: "),
        ({"within": "99999w"}, "within: "),
    ],
)
def test_a_bad_lesson_is_refused_and_changes_nothing(running, example, lesson, words):
    before = (running.folder / "federation.yaml").read_bytes()
    with pytest.raises(InputError, match=words):
        running.coordinator.api.call(
            "POST", "lessons", body={"incident": example, "name": "x"} | lesson
        )
    assert (running.folder / "federation.yaml").read_bytes() == before


def test_a_lesson_never_puts_somebody_elses_edit_in_force(running, example):
    api, lesson = running.coordinator.api, {"incident": example, "name": "fibre-cut"}
    running.edit("federation", flap="1m")
    with pytest.raises(InputError, match="changes that are not in force"):
        api.call("POST", "lessons", body=lesson)
    api.call("POST", "reload")
    assert api.call("POST", "lessons", body=lesson)["changes"] == ["changed fibre-cut"]
    assert api.call("POST", "versions", "1", "restore")["changes"] == [
        "changed fibre-cut",
        "set flap",
    ]


def test_an_old_file_that_clashes_with_a_lesson_is_refused(tmp_path):
    initialise(tmp_path)
    editor, lesson = Editor(tmp_path), Lesson(incident="", name="hot", present="router.7")
    lessons.write(editor, lesson, "site", 4, editor.federation())
    running = editor.federation().settings.model_dump(mode="json")
    older = Editor(tmp_path)
    older.put_failure("other", {"id": 4, "signatures": [{"present": ["router.6"]}]})
    older.save()
    with pytest.raises(InputError, match=r"taught of hot.*is the id of other.*`lessons: 1`"):
        lessons.keep(tmp_path, older.federation(), running)


def test_a_failure_that_awaited_its_bits_keeps_its_id(tmp_path):
    initialise(tmp_path)
    editor, lesson = Editor(tmp_path), Lesson(incident="", name="hot", present="router.7")
    editor.put_failure("hot", {"id": 40, "signatures": [{"present": "awaited"}]})
    lessons.write(editor, lesson, "site", 41, editor.federation())
    assert editor.federation().failures["hot"].id == 40


def test_patterns_group_by_shared_bits_and_kind(tmp_path):
    initialise(tmp_path)
    seen = [
        ("s01", "234"),
        ("s02", "234"),
        ("s01", "23"),
        ("s01", "2345"),
        ("s01", "67"),
        ("s01", "6"),
        (SPAN, "234"),
    ]
    incidents = [
        {"id": str(id), "scope": scope, "opened": str(id), "outcome": None}
        | {"evidence": {"seen": {f"router.{bit}": bit for bit in bits}}}
        for id, (scope, bits) in enumerate(seen)
    ]
    groups = patterns.group(incidents, Federation.load(tmp_path))
    assert ["".join(sorted(ids)) for _, ids in groups] == ["0123", "6", "4", "5"]
    assert patterns.usual_bits(incidents[3], groups[0][0]) == ["router.2", "router.3", "router.4"]
