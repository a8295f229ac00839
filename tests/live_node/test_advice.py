"""Advice in a running node: it joins results and actions, and never holds up a bit."""

import json
import os
import signal
from pathlib import Path

from tests.advice.conftest import HISTORY
from tests.live_node.rig import append

CUT = ["OTDR trace", "splice", "power reading"]


def techniques(advice):
    return [step["technique"] for step in advice["steps"]]


def advised(new_node, **settings):
    node = new_node(history="cases.csv", **settings)
    (node.folder / "cases.csv").write_text(HISTORY)
    return node


def worker_of(node):
    tasks = Path(f"/proc/{node.child.pid}/task")
    [pid] = node.until(lambda: "".join(it.read_text() for it in tasks.glob("*/children")).split())
    return int(pid)


def test_advice_joins_the_result_and_its_actions_and_follows_the_history(new_node):
    node = advised(new_node, actions=[{"log": "done.jsonl"}])
    node.connect().syslog("RAISE LOS port=p0")
    [result] = node.results(1)
    assert techniques(result["advice"]) == CUT
    node.until(lambda: node.status()["actions"]["done"])
    assert json.loads((node.folder / "done.jsonl").read_text())["advice"] == result["advice"]
    assert (
        json.loads(node.command("advise", result["incident"][:8], "--json").stdout)
        == (result["advice"])
    )
    for pid in node.child.pid, worker_of(node):
        libraries = Path(f"/proc/{pid}/maps").read_text()
        assert "torch" not in libraries and "tokenizers" not in libraries

    (node.folder / "cases.csv").unlink()
    node.command("record", result["incident"], "--step", "Repair; new duct; digger")
    node.syslog("RAISE LOS port=p1")
    [case] = (later := node.results(2)[1]["advice"])["cases"]
    assert techniques(later) == ["new duct"]
    assert case["description"].startswith("Fibre cut") and "RAISE LOS" in case["description"]


def test_a_broken_history_or_a_dead_worker_costs_only_the_advice(new_node):
    node = advised(new_node, ports=3)
    append(node.folder / "cases.csv", "T9,,a,b,c\n")
    node.connect().syslog("RAISE LOS port=p0")
    assert node.results(1)[0]["advice"] is None
    assert 'cases.csv:17: case "T9" has no description' in node.command("status").stdout
    (node.folder / "cases.csv").write_text(HISTORY)
    os.kill(worker_of(node), signal.SIGKILL)
    node.syslog("RAISE LOS port=p1")
    node.results(2)
    node.syslog("RAISE LOS port=p2")
    assert techniques(node.results(3)[2]["advice"]) == CUT
    assert node.status()["advice"]["problem"] is None


def test_a_stuck_worker_holds_up_no_bit_and_loses_no_result(new_node):
    node = advised(new_node).connect()
    os.kill(worker := worker_of(node), signal.SIGSTOP)
    try:
        node.syslog("RAISE LOS port=p0")
        node.settled({0: [0]})
        assert node.results(1)[0]["advice"] is None
        node.syslog("RAISE LOS port=p1")
        node.settled({0: [0], 1: [0]})
        node.kill()
    finally:
        os.kill(worker, signal.SIGKILL)
    assert techniques(node.connect().results(2)[1]["advice"]) == CUT
