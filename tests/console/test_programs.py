"""The live demo and the benchmark, as a newcomer runs them."""

import re
import signal

from simulations.bench import console
from simulations.processes import Processes
from tests.console.client import ask
from tests.support import program


def test_the_live_demo_prints_a_way_in_and_stops_cleanly(tmp_path):
    with Processes.within(tmp_path) as processes:
        demo = processes.start("demo", [program("corrobit-sim"), "demo", "--live"])
        link = processes.wait_for(lambda: re.search(r"(\S+)/login#(\S+)", demo.stdout.read_text()))
        processes.wait_for(
            lambda: (
                "fibre-cut"
                in ask(link[1], "GET", "/?page=1", token=link[2]).text.partition("<ol")[2]
            )
        )
        assert demo.stop(signal.SIGINT) == 0
    assert "Traceback" not in demo.logged()


def test_the_benchmark_draws_every_page_of_a_storm():
    cases = console.run(seed=1, quick=True)
    assert cases["slowest_page_ms"]["ours"] > 0
    assert min(cases["ingest_per_s_with_ten_browsers"].values()) > 0
