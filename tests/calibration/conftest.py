import pytest

from tests.calibration.rig import Stored


@pytest.fixture
def line(tmp_path):
    line = Stored(tmp_path)
    yield line
    line.store.close()
