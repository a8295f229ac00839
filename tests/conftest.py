import os
from pathlib import Path

import pytest
from hypothesis import settings

# The tests share the cores, so torch's threads must not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("CORROBIT_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """Finds evaluation data, such as `data/napalm-logs`, or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs {name} under {SHARED}; set CORROBIT_SHARED to its folder")
        return SHARED / name

    return find


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there hides a test."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
