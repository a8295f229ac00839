import contextlib

import pytest

from simulations.pager import Pager
from simulations.processes import Processes
from tests.service.rig import Rig


@contextlib.contextmanager
def _rig(folder):
    with Pager.running() as pager, Processes.within(folder) as processes:
        yield Rig(folder / "federation", processes, pager)
    for process in processes.started:
        assert "Traceback" not in process.logged(), process.logged()


@pytest.fixture
def rig(tmp_path):
    """Not yet started."""
    with _rig(tmp_path) as rig:
        yield rig


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One coordinator for all of a module's tests."""
    with _rig(tmp_path_factory.mktemp("running")) as rig:
        yield rig.serve()
