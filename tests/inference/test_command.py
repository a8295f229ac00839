"""`corrobit infer`."""

import json
import re
from pathlib import Path

import pytest

from coordinator.commands.infer import infer
from coordinator.federation import Scope, Scopes
from coordinator.inference.evidence import Seen, read_evidence
from corrobit.errors import InputError
from tests.support import run

SCOPES = Scopes(map(Scope, ["a", "b", "c,d"]))


def test_an_event_across_the_date_line_is_found_and_drawn(tmp_path):
    sites = {f"${y}_{x}$": (y, x) for y in range(-10, 10) for x in range(-10, 10)}
    rows = [f"{id},{y / 50},{(x / 50) % 360 - 180}\n" for id, (y, x) in sites.items()]
    (tmp_path / "scopes.csv").write_text("scope,lat,lon\nslot,,\n" + "".join(rows))
    down = [id for id, (y, x) in sites.items() if y * y + x * x < 14]
    (tmp_path / "failed.txt").write_text("\n".join(["slot", *down[::2]]))
    arguments = "scopes.csv", "failed.txt", "--plot", "event.svg", "--json"
    done = run("corrobit", "infer", *arguments, cwd=tmp_path)
    area = json.loads(done.stdout)
    assert (area["centre"], area["reported"]) == ("$0_0$", down[::2])
    assert len({it["scope"] for it in area["inferred"]} & set(down)) > 0.8 * len(down[1::2])
    assert "want of coordinates: slot. Add theirs to scopes.csv." in done.stderr
    picture = (tmp_path / "event.svg").read_text()
    assert "$0_0$" in picture
    # Cut at the date line, all the marks would lie on one thin line.
    heights = [float(it) for it in re.findall(r'<use xlink:href="#[mC][^>]* y="([\d.]+)"', picture)]
    assert len({it // 20 for it in heights}) > 18


def test_a_failure_outside_every_event_is_named(tmp_path):
    rows = [f"s{y}-{x},{y / 50},{x / 50}\n" for y in range(20) for x in range(20)]
    (tmp_path / "scopes.csv").write_text("scope,lat,lon\n" + "".join(rows))
    down = [f"s{y}-{x}" for y in range(3, 7) for x in range(3, 7)]
    (tmp_path / "failed.txt").write_text("\n".join(["s19-19", *down]))
    done = run("corrobit", "infer", "scopes.csv", "failed.txt", cwd=tmp_path)
    assert "16 reported" in done.stdout
    assert "part of no area event: s19-19.\n" in done.stderr


def test_a_reach_in_kilometres_is_refused_with_a_history():
    with pytest.raises(InputError, match="at most 1"):
        infer(Path("scopes.csv"), Path("failed.txt"), history=Path("tickets.csv"), reach=25)


@pytest.mark.parametrize(
    "text",
    [
        "a\r\n\r\n# since noon\r\n c,d \r\na\r\n",
        'Outage list\nScope\na\n"c,d"\n',
        "Scope;Status;Note\na;Down;x\nc,d;FAILED;\n",
    ],
)
def test_a_list_is_read_as_people_write_it(tmp_path, text):
    (path := tmp_path / "failed").write_text(text)
    assert read_evidence(path, SCOPES) == {"a": Seen.FAILED, "c,d": Seen.FAILED}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nB\n", ':2: "B" is no scope. Did you mean "b"'),
        ("scope,state\na,helthy\n", 'Did you mean "healthy"'),
        ("scope,state\na,up\na,down\n", ":3: a is healthy on an earlier line"),
        ("a,failed\nb,healthy\n", ":1: .* start the file with the header"),
        ("a b\n", "Put one scope on each line"),
        ("scope,state\n", "lists no scope"),
        ("scope,condition\na,healthy\n", 'none is "state"'),
    ],
)
def test_a_wrong_list_is_refused(tmp_path, text, message):
    (path := tmp_path / "failed").write_text(text)
    with pytest.raises(InputError, match=message):
        read_evidence(path, SCOPES)
