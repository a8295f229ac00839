"""The console on a large generated network in a storm. No peer has these pages to compare.

A browser is stood in for by a client that does what the page's script does: it logs in, fetches
its page, and waits as long as the coordinator says. Real ones would compete for the same cores.
"""

import contextlib
import http.client
import json
import logging
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from simulations.bench import Cases
from simulations.bench.console_task import Network
from simulations.processes import Coordinator, Processes

log = logging.getLogger(__name__)

_BROWSERS = 10
_VISITS = 5


class Browser:
    def __init__(self, coordinator: Coordinator, token: str):
        self._connection = http.client.HTTPConnection(urlsplit(coordinator.contact.url).netloc)
        headers = {"Corrobit-Console": "1", "Content-Type": "application/json"}
        self._connection.request("POST", "/api/v1/session", json.dumps({"token": token}), headers)
        with self._connection.getresponse() as response:
            response.read()
            self._cookie = response.headers["Set-Cookie"].partition(";")[0]

    def fetch(self, page: str) -> float:
        """The seconds that it is told to wait."""
        self._connection.request("GET", page, headers={"Cookie": self._cookie})
        with self._connection.getresponse() as response:
            if b"</html>" not in response.read() or response.status != 200:
                raise RuntimeError(f"{page} answered {response.status}")
            return float(response.headers["Corrobit-Wait"])

    def milliseconds(self, page: str) -> float:
        began = time.perf_counter()
        self.fetch(page)
        return (time.perf_counter() - began) * 1000


def run(seed: int, quick: bool) -> Cases:
    network = Network(seed, 100, 100, 2000) if quick else Network(seed)
    with (
        tempfile.TemporaryDirectory(prefix="corrobit-") as scratch,
        Processes.within(Path(scratch)) as processes,
        network.running(processes, Path(scratch) / "federation") as storm,
    ):
        token = storm.coordinator.api.call("POST", "tokens", body={"name": "bench"})
        browser, pages = Browser(storm.coordinator, token), storm.pages()
        slowest = 0.0
        for page in pages:
            times = [browser.milliseconds(page) for _ in range(_VISITS)]
            log.info(
                "%4.0f ms at first, then %4.0f: %s", times[0], statistics.median(times[1:]), page
            )
            slowest = max(slowest, *times)

        # Turn about, so that the machine's drift falls on both sides alike.
        rates: dict[bool, list[float]] = {False: [], True: []}
        for watched in (
            (False, True) if quick else (False, True, True, False, False, True, True, False)
        ):
            watchers = pages[:_BROWSERS] if watched else []
            with _watching(storm.coordinator, token, watchers, seed) as fetched:
                rates[watched].append(storm.churn(seconds=1 if quick else 7))
            log.info("%.0f changes/s beside %d refreshes", rates[watched][-1], len(fetched))
    alone, watched_rate = (statistics.mean(rates[it]) for it in (False, True))
    return {
        "slowest_page_ms": {"ours": slowest, "baseline": None},
        "ingest_per_s_with_ten_browsers": {"ours": watched_rate, "baseline": alone},
        "ingest_cost_percent": {"ours": 100 * (1 - watched_rate / alone), "baseline": None},
    }


@contextlib.contextmanager
def _watching(
    coordinator: Coordinator, token: str, pages: list[str], seed: int
) -> Iterator[list[str]]:
    stop, chance = threading.Event(), random.Random(seed)
    fetched: list[str] = []

    def watch(browser: Browser, page: str, wait: float) -> None:
        while not stop.wait(wait):
            wait = browser.fetch(page)
            fetched.append(page)

    with ThreadPoolExecutor(_BROWSERS) as pool:
        running = [
            pool.submit(watch, Browser(coordinator, token), it, chance.random()) for it in pages
        ]
        try:
            yield fetched
        finally:
            stop.set()
    for one in running:
        one.result()
