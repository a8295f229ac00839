import json
from functools import partial

import pytest

from tests.node.rig import Rig


@pytest.fixture
def node(tmp_path):
    return partial(Rig.of, tmp_path)


@pytest.fixture(scope="session")
def faults(shared):
    lines = shared("cases/field-faults.jsonl").read_text().splitlines()
    return {case["id"]: case for case in map(json.loads, lines)}
