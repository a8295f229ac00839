"""`corrobit-sim conform` passes our two nodes, and names what a broken one gets wrong."""

import shutil

from simulations.conform.rules import Rule
from simulations.processes import command
from tests.equipment.tools import CLIENT, start_javascript, tell
from tests.service.rig import CUT, SPAN
from tests.support import ROOT


def faults(rig, start, raise_a_bit):
    trial = rig.processes.start("conform", command("simulations", "conform", rig.folder, "--json"))
    rig.wait_for(lambda: "waiting for a node" in trial.logged())
    trial.stopped, node = True, start()
    node.stopped = True  # It is meant to give up at the end.
    rig.wait_for(lambda: "raise a bit now" in trial.logged() or trial.child.poll() is not None)
    raise_a_bit(node)
    code, findings = trial.child.wait(40), trial.printed()
    assert len(findings) == len(Rule)
    found = {Rule(it["rule"]): it["fault"] for it in findings if it["outcome"] != "passed"}
    assert code == bool(found)
    return found


def of_javascript(rig, client=CLIENT):
    return faults(
        rig,
        lambda: start_javascript(rig, "optical", client=client),
        lambda node: tell(node, f"{SPAN} 3 1"),
    )


def test_the_python_node_conforms(rig):
    def start():
        rig.start_nodes("optical")
        return rig.nodes["optical"]

    assert faults(rig, start, lambda _: rig.log(CUT[:1])) == {}


def test_the_javascript_node_conforms(rig):
    assert of_javascript(rig) == {}


def test_each_mistake_is_named(rig, tmp_path):
    mistakes = {
        Rule.TIMES: ("Math.round(time * 1000)", "time"),
        Rule.NAMES: ("1 << (bit & 7)", "128 >> (bit & 7)"),
        Rule.CURSOR: ("this.#cursor = cursor;", ""),
        Rule.RESENDS: ("of this.#unacknowledged)", "of [])"),
        Rule.RESTATES: ("[...this.#bits.values()]", "[]"),
        Rule.YIELDS: (", ALREADY_EXISTS];", "];"),
        Rule.HEARTBEATS: ("this.#beat(), heartbeatMs", "this.#beat(), heartbeatMs * 1000"),
        Rule.EPOCH: ("epoch: this.#epoch", "epoch: ++this.#epoch"),
    }
    broken = tmp_path / "clients/node"
    shutil.copytree(CLIENT, broken, ignore=shutil.ignore_patterns("node_modules"))
    (broken / "node_modules").symlink_to(CLIENT / "node_modules")
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    source = (broken / "corrobit.js").read_text()
    for right, wrong in mistakes.values():
        source = source.replace(right, wrong)
    (broken / "corrobit.js").write_text(source)
    found = of_javascript(rig, broken)
    assert set(found) == set(mistakes)
    assert "lowest first" in found[Rule.NAMES]
