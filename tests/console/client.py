"""Calling the coordinator's HTTP port as a script or a browser would."""

import http.client
import json
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Answer(NamedTuple):
    status: int
    headers: Any
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def ask(url, method, path, body=None, token=None, tls=None, **headers):
    """An underscore in a header's name stands for a hyphen."""
    place = urlsplit(url).netloc
    connection = (
        http.client.HTTPSConnection(place, timeout=20, context=tls)
        if tls
        else http.client.HTTPConnection(place, timeout=20)
    )
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    headers.setdefault("Content-Type", "application/json")
    sent = body if isinstance(body, bytes | None) else json.dumps(body)
    connection.request(method, path, sent, headers)
    response = connection.getresponse()
    answer = Answer(response.status, response.headers, response.read().decode())
    connection.close()
    return answer


def issue(coordinator, name, role="operator"):
    return coordinator.api.call("POST", "tokens", body={"name": name, "role": role})


def cookie(url, token, **options):
    answer = ask(url, "POST", "/api/v1/session", {"token": token}, Corrobit_Console="1", **options)
    return answer.headers["Set-Cookie"]
