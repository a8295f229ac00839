"""Requests as people type them into curl."""

import pytest

from tests.console.client import ask, issue
from tests.service.rig import say


@pytest.fixture(scope="module")
def call(running):
    url, token = running.coordinator.contact.console, issue(running.coordinator, "ada")
    return lambda method, path, body=None, **headers: ask(url, method, path, body, token, **headers)


def test_a_silence_from_a_mistyped_year_is_refused_and_the_pages_still_work(call):
    silence = {"scope": "s01", "duration": "1h"}
    end = call("POST", "/api/v1/silences", silence).json["end"]
    silence = {"scope": "s01", "start": "0001-01-01T00:00:00+10:00", "end": end}
    assert "Check the year" in call("POST", "/api/v1/silences", silence).json["detail"]
    assert call("GET", "/").status == 200


def test_acknowledging_needs_no_body(running, call):
    with running.stream("power") as power:
        say(power, ("s02", 3))
        (it,) = running.wait_for(running.named)
        assert call("POST", f"/api/v1/incidents/{it['id']}/ack").json["acknowledged_by"] == "ada"


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (None, "application/json", "Send a JSON object"),
        ({"scope": "s01"}, "application/x-www-form-urlencoded", "Content-Type: application/json"),
        (b'{"scope": "s01"', "application/json", "is not JSON: Expecting"),
    ],
)
def test_a_body_that_cannot_be_read_gets_its_cause(call, body, kind, words):
    answer = call("POST", "/api/v1/silences", body, Content_Type=kind)
    assert answer.status == 400
    assert words in answer.json["detail"]
