import itertools

import psycopg
import pytest

from corrobit.errors import UnavailableError
from simulations.postgres import Postgres, find_programs
from simulations.processes import Processes
from tests.service.conftest import rig as rig

_NUMBERS = itertools.count()


@pytest.fixture(scope="package")
def postgres(tmp_path_factory):
    try:
        find_programs()
    except UnavailableError as error:
        pytest.skip(str(error))
    with Postgres.running(Processes(tmp_path_factory.mktemp("postgres"))) as server:
        yield server


@pytest.fixture
def database_name(postgres):
    """Of a new, empty database."""
    name = f"test_{next(_NUMBERS)}"
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return name


@pytest.fixture
def url(postgres, database_name):
    return postgres.url(name=database_name)


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    return tmp_path if request.param == "sqlite" else request.getfixturevalue("url")
