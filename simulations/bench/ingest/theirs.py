"""Alertmanager's side of the benchmark."""

import contextlib
import itertools
import json
import logging
import shutil
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from corrobit.errors import UnavailableError
from corrobit.times import format_time
from simulations.bench.ingest.load import Batches, Load
from simulations.bench.ingest.pager import Pager, read_message
from simulations.processes import Processes, free_port

log = logging.getLogger(__name__)

_CONNECTIONS = (1, 2, 4, 8)
_TRIAL_SHARE = 10


def find_program() -> str:
    if found := shutil.which("prometheus-alertmanager") or shutil.which("alertmanager"):
        return found
    raise UnavailableError("this needs Alertmanager. Run: apt install prometheus-alertmanager")


class Side:
    def __init__(self, processes: Processes, folder: Path, load: Load):
        self._processes, self._folder, self._load = processes, folder, load
        self._connections = 1

    def rate(self) -> float:
        """With one group for all alerts, which is the least work that it can be given."""
        requests = _encode(self._load.churn())
        with self._running({"group_by": []}) as port:
            trial = requests[: len(requests) // _TRIAL_SHARE]
            self._connections = min(_CONNECTIONS, key=lambda count: _post(port, trial, count))
            log.info("Alertmanager is fastest over %d connections", self._connections)
            return self._load.changes / _post(port, requests, self._connections)

    def storm(self) -> float:
        """With a group for each scope, since each is an incident."""
        requests = _encode(self._load.storm())
        with self._running({"group_by": ["scope"], "group_wait": "10s"}) as port:
            return self._load.scopes / _post(port, requests, self._connections)

    def latencies(self) -> list[float]:
        updates = itertools.islice(itertools.chain(*self._load.storm()), self._load.pages)
        requests = _encode([update] for update in updates)
        with (
            Pager.running() as pager,
            self._running({"group_by": ["scope"], "group_wait": "0s"}, pager.url) as port,
            _connection(port) as send,
        ):
            return pager.time(send, requests)

    @contextlib.contextmanager
    def _running(self, route: dict[str, Any], webhook: str | None = None) -> Iterator[int]:
        port = free_port()
        receiver = {"name": "pager", "webhook_configs": [{"url": webhook}] if webhook else []}
        config = self._folder / f"alertmanager-{port}.yml"
        config.write_text(
            json.dumps({"route": route | {"receiver": "pager"}, "receivers": [receiver]})
        )
        options = {
            "config.file": config,
            "storage.path": config.with_suffix(""),
            "web.listen-address": f"127.0.0.1:{port}",
            "cluster.listen-address": "",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        process = self._processes.start("alertmanager", [find_program(), *flags])
        self._processes.wait_for(lambda: "Listening on" in process.logged())
        yield port
        process.stop()


def _encode(batches: Batches) -> list[bytes]:
    requests, now = [], time.time()
    for number, batch in enumerate(batches):
        # Each word on an alert is later than the one before, and a resolve has ended already.
        stamp = format_time(now - 600 + number / 1000)
        firing = {"startsAt": stamp, "endsAt": format_time(now + 3600)}
        resolved = {"startsAt": stamp, "endsAt": stamp}
        labels = {"alertname": "Alarm", "vendor": "router", "severity": "major"}
        alerts = [
            {"labels": labels | {"scope": it.scope}, **(firing if it.raised else resolved)}
            for it in batch
        ]
        body = json.dumps(alerts, separators=(",", ":")).encode()
        head = "POST /api/v2/alerts HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
        requests.append(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
    return requests


@contextlib.contextmanager
def _connection(port: int) -> Iterator[Callable[[bytes], None]]:
    with socket.create_connection(("127.0.0.1", port)) as peer, peer.makefile("rb") as answers:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def send(request: bytes) -> None:
            peer.sendall(request)
            if b" 200 " not in (status := read_message(answers)):
                raise UnavailableError(f"Alertmanager answered {status!r}.")

        yield send


def _post(port: int, requests: Sequence[bytes], connections: int) -> float:
    """The seconds until all are accepted."""

    def work(share: int) -> None:
        with _connection(port) as send:
            for request in requests[share::connections]:
                send(request)

    began = time.perf_counter()
    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(work, range(connections)))
    return time.perf_counter() - began
