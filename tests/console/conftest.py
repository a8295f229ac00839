import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.conftest import rig as rig
from tests.service.conftest import running as running
from tests.support import program

PATIENCE_MS = 20_000


@pytest.fixture(scope="module")
def browser():
    """By module, since Playwright's event loop must be gone before an asyncio test runs."""
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )
