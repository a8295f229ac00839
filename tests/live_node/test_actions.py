"""Private actions: each hears of each change once, and none holds up another."""

import itertools
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import ValidationError

from corrobit.errors import RefusedError
from tests.live_node.rig import LOSS
from vendor_node.live.actions import ActionEntry
from vendor_node.live.notices import Notice


@pytest.fixture
def webhook():
    """Answers the first request with 503."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body | {"header": self.headers["Idempotency-Key"]})
            self.send_response(204 if requests[1:] else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/secret-path", requests
        server.shutdown()


def test_each_action_runs_once_for_each_change_also_over_a_restart(new_node, webhook):
    url, requests = webhook
    record = "import sys; print(*sys.argv[1:], sep='|', file=open('ran', 'a'))"
    node = new_node(
        detectors={"loss": LOSS, "heat": {"bit": 2, "log": r"HOT port=(?P<component>\S+)"}},
        decode={4: {"meaning": "Cut; $(touch shell)"}},
        actions=[
            {"command": ["sleep", "60"], "timeout": "0.2s", "on": "open"},
            {"command": ["./missing"], "on": "open"},
            {"log": "done.jsonl"},
            {"webhook": url},
            {"command": [sys.executable, "-c", record, "{scope}", "{meaning}"], "on": "open"},
        ],
        vendor="power",
    )

    def done(count):
        node.until(lambda: (it := node.status()["actions"])["done"] == count and not it["waiting"])

    node.connect().syslog("RAISE LOS port=p0")
    done(3)
    node.says("ran past its timeout")
    node.says("command ./missing failed")
    assert "secret-path" not in node.log
    node.kill()
    node.connect().syslog("HOT port=p0")
    done(2)
    node.syslog("CLEAR LOS port=p0")
    node.command("reset", "--all")
    node.until(lambda: requests[-1]["event"] == "resolved")

    logged = [json.loads(row) for row in (node.folder / "done.jsonl").read_text().splitlines()]
    events = [it["event"] for it in logged]
    assert events[:2] == ["open", "corrected"]
    assert (events.count("open"), events.count("resolved")) == (1, 1)
    assert [it["header"] for it in requests] == [it["key"] for it in [logged[0], *logged]]
    assert (node.folder / "ran").read_text() == f"{node.scopes[0]}|Cut; $(touch shell)\n"
    assert not (node.folder / "shell").exists()


def notice(failure, resolved=False):
    return Notice("i1", "s1", failure, 1, resolved, None, None)


def test_an_action_for_one_failure_follows_an_incident_into_it_and_out():
    action = ActionEntry(log="a", failures=[2])
    story = [None, notice(0), notice(1), notice(2), notice(3), notice(3, resolved=True)]
    events = [action.event(now, before) for before, now in itertools.pairwise(story)]
    assert events == [None, None, "open", "corrected", None]


@pytest.mark.parametrize("scope", ["--force", "../etc", "a b", "a;b", "$(x)", "~root"])
def test_the_coordinator_cannot_steer_a_command(scope):
    with pytest.raises(RefusedError):
        ActionEntry(command=["trace", "{scope}"]).arguments({"scope": scope})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"command": "trace {scope}"}, "without a shell"),
        ({"command": ["{scope}"]}, "name its program"),
        ({"command": ["trace", "{scop}"]}, 'Did you mean "scope"'),
        ({"log": "a", "webhook": "http://127.0.0.1/"}, "exactly one"),
    ],
)
def test_a_bad_action_is_explained(entry, message):
    with pytest.raises(ValidationError, match=message):
        ActionEntry(**entry)
