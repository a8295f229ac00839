import json

from tests.support import program, run


def test_the_ingest_benchmark_measures_both_sides():
    program("prometheus-alertmanager")
    cases = json.loads(run("corrobit-sim", "bench", "ingest", "--quick", "--json").stdout)
    for case in ("updates_per_s", "storm_per_s", "latency_ms"):
        assert min(cases[case].values()) > 0
