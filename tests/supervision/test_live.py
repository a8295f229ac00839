import json
import random
import time

from corrobit.times import format_time
from simulations.pager import Pager
from tests.live_node.rig import append
from vendor_node.live import control

BEARING = {"bit": 1, "learned": ["vibration", "celsius"], "budget": 100, "results": [1]}


class Machines:
    """Feeds a node's table of readings."""

    def __init__(self, node):
        self.node, self.path, self.random = node, node.folder / "machines.csv", random.Random(0)
        self.readings = 0
        append(self.path, "time,device,component,vibration,celsius\n")

    def run(self, ports, vibration=40):
        for port in ports:
            values = f"{self.random.gauss(vibration, 2):.2f},{self.random.gauss(60, 3):.2f}"
            append(self.path, f"{format_time(time.time())},opt1,p{port},{values}\n")
            self.readings += 2
        self.node.until(lambda: self.node.status()["counters"]["readings"] >= self.readings)

    def ask(self, command, **arguments):
        return control.ask(self.node.folder / "state", command, **arguments)

    def open_questions(self):
        return self.ask("questions", answered=False)


def test_a_question_and_its_answer_lead_to_a_bit_and_an_incident(new_node):
    with Pager.running() as pager:
        node = new_node(ports=6, actions=[{"webhook": pager.url, "on": "question"}])
        node.write(
            sources=[*node.settings["sources"], {"readings": "machines.csv"}],
            detectors={"loss": node.settings["detectors"]["loss"], "bearing": BEARING},
            decode={2: {"meaning": "Worn bearing"}},
        )
        machines = Machines(node)
        node.connect()
        machines.run([0, 1, 2, 3] * 10)
        assert not {0, 1} & {*node.sent(0, 1)}
        for question in machines.open_questions():
            machines.ask("answer", question=question["question"], reply="healthy")
        node.until(lambda: 0 in node.sent(0, 1))

        machines.run([4], vibration=70)
        (question,) = map(json.loads, node.command("questions", "--json").stdout.splitlines())
        assert question["component"] == "p4"
        assert question["readings"]["vibration"] > 60
        node.until(lambda: question["question"] in [it["question"] for it in pager.bodies])
        assert not node.status()["ones"]

        assert "broken for opt1 p4" in node.command("answer", question["question"], "Yes").stdout
        (result,) = node.results(1)
        assert (result["scope"], result["meaning"]) == (node.scopes[4], "Worn bearing")
        assert {it["event"] for it in pager.bodies} == {"question"}

    # What it learned outlives a crash and a reload, and holds for a machine that is new to it.
    node.kill()
    node.connect().reload()
    machines.readings = 0
    machines.run([5], vibration=75)
    node.until(lambda: node.scopes[5] in node.status()["ones"])
    assert "vibration=" in node.command("questions", "--all").stdout

    # A result from the coordinator is an outside report.
    for it in machines.open_questions():
        machines.ask("answer", question=it["question"], reply="unsure")
    node.syslog("RAISE LOS port=p0")
    node.until(lambda: 1 in [it["failure"] for it in node.status()["incidents"]])
    machines.run([0], vibration=20)
    assert [it["triggers"] for it in machines.open_questions()] == [["(result)"]]

    wrong = node.command("answer", "bearing-999", "healthy", code=2)
    assert '"bearing-999" is no question' in wrong.stderr
