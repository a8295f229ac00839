"""`corrobit-node run` and the commands that look into it, against the real coordinator."""

import json
import re
import socket
import stat
import urllib.request

from tests.live_node.rig import LOSS, LOW_POWER
from tests.support import run


def test_a_line_becomes_a_decoded_result_that_can_be_explained(new_node):
    node = new_node().connect()
    node.syslog("RAISE LOS port=p1", "RAISE LOS port=p9")
    (opened,) = node.results(1)
    incident = opened["incident"]
    assert opened == {
        "incident": incident,
        "scope": node.scopes[1],
        "failure": 1,
        "rank": opened["rank"],
        "resolved": False,
        "meaning": "Fibre cut",
        "action": "Run a trace",
        "advice": None,
    }

    shown = node.command("status").stdout
    assert re.search(r"link +up", shown)
    assert re.search(r"NOT IN THE INVENTORY.*\nopt1 +p9 +1", shown)
    assert re.search(rf"{node.scopes[1]} +0\n", shown)

    node.syslog("CLEAR LOS port=p1")
    assert node.results(2)[1] | {"rank": 0} == opened | {"resolved": True, "rank": 0}
    node.stop()
    assert node.child.returncode == 0

    assert "RAISE LOS port=p1" in node.command("explain", incident[:-1]).stdout
    (evidence,) = json.loads(node.command("explain", incident, "--json").stdout)["evidence"]
    assert (evidence["detector"], evidence["bit"], evidence["component"]) == ("loss", 0, "p1")
    assert "no result" in node.command("explain", "zzz", code=2).stderr
    assert "no node is running" in node.command("status", code=1).stderr


def test_the_disclosure_accounts_for_every_byte_and_holds_nothing_private(new_node):
    node = new_node(detectors={"secret-detector": LOSS}).connect()
    node.syslog("secret-text RAISE LOS port=p0")
    node.settled({0: [0]})
    counted = node.status()["link"]["sent_bytes"]
    sent = [json.loads(row) for row in node.command("disclosure", "--json").stdout.splitlines()]
    data = b"".join(bytes.fromhex(message["hex"]) for message in sent)
    assert counted <= len(data) <= node.status()["link"]["sent_bytes"]
    assert sent[0]["kind"] == "hello"
    assert node.sent(0, 0) == [0, 1]
    assert node.scopes[0].encode() in data
    for private in (b"secret", b"opt1", b"LOS", b"Fibre", socket.gethostname().encode()):
        assert private not in data
    assert f"{node.scopes[0]} bits [0] = 1 at" in node.command("disclosure").stdout
    for path in [node.folder / "state", *(node.folder / "state").rglob("*")]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_reset_clears_a_stuck_bit(new_node):
    node = new_node().connect()
    node.syslog("RAISE LOS port=p0", "RAISE LOS port=p1")
    node.settled({0: [0], 1: [0]})
    assert 'Did you mean "loss"' in node.command("reset", "--detector", "los", code=2).stderr
    assert "Reset 1 " in node.command("reset", "--scope", node.scopes[0]).stdout
    node.settled({1: [0]})
    assert [it["scope"] for it in node.results(3) if it["resolved"]] == [node.scopes[0]]


def test_metrics_are_on_loopback_and_name_no_device(new_node):
    node = new_node().connect()
    node.syslog("RAISE LOS port=p0", "RAISE LOS port=p9")
    node.settled({0: [0]})
    url = node.status()["metrics"]
    assert url.startswith("http://127.0.0.1:")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        page = response.read().decode()
    assert "corrobit_node_link_up 1.0" in page
    assert f'corrobit_node_source_up{{source="syslog udp://127.0.0.1:{node.udp}"}} 1.0' in page
    assert 'corrobit_node_observed_total{kind="not_in_inventory"} 1.0' in page
    assert "opt1" not in page


def test_a_reload_keeps_state_and_a_bad_one_changes_nothing(new_node):
    node = new_node().connect()
    node.syslog("RAISE LOS port=p0")
    node.settled({0: [0]})

    good = dict(node.settings)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        faults = {
            "node.yaml:": {"detectors": {"loss": LOSS | {"log": "("}}},
            "cannot listen": {"sources": [{"syslog": f"tcp://127.0.0.1:{taken.getsockname()[1]}"}]},
            "Restart the node": {"node": 60_000},
        }
        for message, fault in faults.items():
            node.reload(**good | fault)
            assert re.search(message, node.status()["reload_error"])
    node.write(detectors="broken")
    assert "state folder instead" in node.command("status", code=2).stderr
    assert "FAILED" in run("corrobit-node", "status", node.folder / "state").stdout
    node.syslog("RAISE LOS port=p1")
    node.settled({0: [0], 1: [0]})

    heat = {"bit": 2, "log": r"HOT port=(?P<component>\S+)"}
    node.reload(**good | {"detectors": {"loss": LOSS, "low-power": LOW_POWER, "heat": heat}})
    node.syslog("HOT port=p0")
    node.settled({0: [0, 2], 1: [0]})
    assert node.status()["reload_error"] is None
    assert node.status()["link"]["streams"] == 1
    assert node.sent(0, 0) == [0, 1]
    cut, _, corrected = node.results(3)
    assert (corrected["incident"], corrected["failure"]) == (cut["incident"], 3)


def test_what_cannot_work_stops_the_node_with_one_message(new_node, tmp_path):
    def refusal(node, code):
        errors = re.findall("^error: .*", node.command("run", code=code).stderr, re.MULTILINE)
        assert len(errors) == 1
        return errors[0]

    run("corrobit", "init", tmp_path / "other")
    stranger = new_node(tls=str(tmp_path / "other" / "certs"))
    assert "authority.crt did not issue" in refusal(stranger, 1)

    first = new_node().connect()
    assert "another node is running" in refusal(first, 1)
    assert "Stop what holds the port" in refusal(new_node(sources=first.settings["sources"]), 1)


def test_plain_text_is_for_loopback_only(new_node):
    node = new_node(coordinator="coordinator.invalid:7443")
    done = run("corrobit-node", "run", node.file, "--plaintext", code=2)
    assert "loopback only" in done.stderr
