import itertools
from contextlib import closing

import pytest

from tests.live_node.rig import Cable, Coordinator, LiveNode, Outlet, Process

_SCOPES = [f"s{number}~t" for number in range(1500)]


@pytest.fixture(scope="module")
def coordinator(tmp_path_factory):
    """One for a module's tests, which keep apart by their scopes and node numbers."""
    running = Coordinator(tmp_path_factory.mktemp("federation"), _SCOPES)
    running.free_scopes, running.free_numbers = iter(_SCOPES), itertools.count(1)
    try:
        yield running.start()
    finally:
        running.stop()


@pytest.fixture
def cable(coordinator):
    with closing(Cable(coordinator.port)) as cable:
        yield cable


@pytest.fixture
def new_node(coordinator, tmp_path):
    """Writes a node's files. The test starts it."""
    nodes = []

    def make(ports=2, stdin=None, via=None, **settings):
        number = next(coordinator.free_numbers)
        scopes = list(itertools.islice(coordinator.free_scopes, ports))
        route = {
            "coordinator": via.address if via else f"127.0.0.1:{coordinator.port}",
            "tls": str(coordinator.folder / "certs"),
            "node": number,
        }
        nodes.append(LiveNode(tmp_path / str(number), scopes, route | settings, stdin=stdin))
        return nodes[-1]

    yield make
    for node in nodes:
        node.kill()
    assert not [node.log for node in nodes if node.child and "Traceback" in node.log]


@pytest.fixture
def outlet():
    return Outlet()


@pytest.fixture
def peer(tmp_path):
    """Starts a real program for a source to talk to."""
    peers = []

    def start(name, *args, **options):
        peers.append(Process(tmp_path, name, *args, **options))
        return peers[-1].start()

    yield start
    for process in peers:
        process.kill()
