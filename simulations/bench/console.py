"""The console on a large generated network in a storm. No peer has these pages to compare.

A browser is stood in for by a client that does what the page's script does: it logs in, fetches
its page, and waits as long as the coordinator says. Real ones would compete for the same cores.
"""

import http.client
import json
import logging
import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from simulations.bench import Cases
from simulations.bench.console_task import Network, Storm
from simulations.processes import Coordinator, Processes

log = logging.getLogger(__name__)

_BROWSERS = 10
_VISITS = 5
_SPELL_SECONDS = 0.6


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

        alone, watched_rate = _ingest(storm, token, 4 if quick else 100, seed)
    return {
        "slowest_page_ms": {"ours": slowest, "baseline": None},
        "ingest_per_s_with_ten_browsers": {"ours": watched_rate, "baseline": alone},
        "ingest_cost_percent": {"ours": 100 * (1 - watched_rate / alone), "baseline": None},
    }


def _ingest(storm: Storm, token: str, spells: int, seed: int) -> tuple[float, float]:
    """Changes a second, without browsers and with them.

    The two take short turns, so that the machine's drift falls on both alike. Browsers count
    down their waits only in their own turns.
    """
    chance, pages = random.Random(seed), storm.pages()[:_BROWSERS]
    browsers = {page: Browser(storm.coordinator, token) for page in pages}
    waits = {page: chance.random() for page in pages}
    refreshed: list[str] = []

    def watch(page: str, over: threading.Event) -> None:
        due = time.monotonic() + waits[page]
        while not over.wait(due - time.monotonic()):
            due = browsers[page].fetch(page) + time.monotonic()
            refreshed.append(page)
        waits[page] = due - time.monotonic()

    storm.churn(seconds=1)
    changes, seconds, used = [0, 0], [0.0, 0.0], time.process_time()
    with ThreadPoolExecutor(_BROWSERS) as pool:
        for watched in chance.sample([0, 1], spells, counts=[spells // 2] * 2):
            over, began = threading.Event(), time.perf_counter()
            watching = [pool.submit(watch, page, over) for page in pages if watched]
            try:
                changes[watched] += storm.churn(_SPELL_SECONDS)
            finally:
                over.set()
            for one in watching:
                one.result()
            seconds[watched] += time.perf_counter() - began
    share = 100 * (time.process_time() - used) / sum(seconds)
    log.info(
        "%d refreshes in %.0f s; the sender took %.0f%% of a core",
        len(refreshed),
        seconds[1],
        share,
    )
    return changes[0] / seconds[0], changes[1] / seconds[1]
