from simulations.bench import node
from tests.support import program
from vendor_node import detectors
from vendor_node.sources import settings


def test_the_benchmark_times_every_kind_of_detector_and_source():
    program("snmpd")
    cases = node.run(seed=0, quick=True)
    names = [name.partition(",")[0].split() for name in cases]
    assert {it[1] for it in names if it[0] == "source"} == settings.KINDS.keys()
    assert sum(it[0] == "detector" for it in names) == len({*detectors.KINDS.values()})
    assert all(case["ours"] > 0 for case in cases.values())
