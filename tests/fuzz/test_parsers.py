"""Damaged input gets an `InputError` or a result, never a crash."""

import pytest

from tests.fuzz.mutation import mutants
from tests.fuzz.targets import TARGETS

FINDINGS = [
    ("date", b"10:" + b"9" * 60),
    ("federation", b"name: !!int metro"),
    ("node", b"vendor: !!timestamp optical"),
]


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_survives_damage(name):
    parse, seeds = TARGETS[name]
    for data in [*seeds, *mutants(seeds, 400)]:
        parse(data)


@pytest.mark.parametrize(("name", "data"), FINDINGS)
def test_what_once_crashed_a_parser(name, data):
    TARGETS[name][0](data)
