"""`vendor_node.Node` against the real coordinator."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from corrobit.errors import InputError, RefusedError, UnavailableError
from tests.support import free_port
from vendor_node import Node


@pytest.fixture
def dial(coordinator):
    def dial(address=f"127.0.0.1:{coordinator.port}", vendor="optical", number=None):
        number = number or next(coordinator.free_numbers)
        return Node(vendor, address, tls=coordinator.folder / "certs", node=number, timeout=30)

    return dial


def result_at(node, scope):
    while (result := node.receive(timeout=30)).scope != scope:
        pass
    return result


def test_bits_go_out_and_results_come_back(dial, coordinator):
    scope = next(coordinator.free_scopes)
    with dial() as node:
        assert node.bits == 4
        node.set(scope, ones=[0], zeros=[1, 2])
        node.flush()
        opened = result_at(node, scope)
        node.set(scope, zeros=[0])
        resolved = result_at(node, scope)
    assert (opened.failure, opened.resolved) == (1, False)
    assert (resolved.incident, resolved.resolved) == (opened.incident, True)


def test_what_is_set_while_the_link_is_cut_arrives_later(dial, coordinator, cable):
    scope = next(coordinator.free_scopes)
    with dial(cable.address) as node:
        cable.cut()
        node.set(scope, ones=[1])
        with pytest.raises(UnavailableError, match="no answer"):
            node.flush(timeout=0.1)
        cable.plugged = True
        node.flush()
        assert result_at(node, scope).failure == 2


def test_an_unknown_scope_is_reported_once_and_the_node_carries_on(dial, coordinator, cable):
    scope = next(coordinator.free_scopes)
    with dial(cable.address) as node:
        node.set("nowhere", ones=[0])
        with pytest.raises(RefusedError, match="no scope 'nowhere'"):
            node.flush()
        node.set(scope, ones=[0])
        node.flush()
        assert result_at(node, scope).failure == 1


def test_many_threads_share_a_node(dial, coordinator):
    scopes = [next(coordinator.free_scopes) for _ in range(16)]

    with dial() as node, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda scope: (node.set(scope, ones=[1]), node.flush()), scopes))
        waiting = set(scopes)
        while waiting:
            waiting.discard(node.receive(timeout=30).scope)


def test_a_newer_node_with_the_same_number_ends_the_older(dial, coordinator):
    number = next(coordinator.free_numbers)
    with dial(number=number) as older, dial(number=number), pytest.raises(RefusedError):
        while older.receive(timeout=30):
            pass


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ones": [4]}, "there is no bit 4"),
        ({"ones": [1], "zeros": [1]}, "bit 1 has two values"),
        ({"ones": [0], "time": 1.8e12}, "not a time"),
        ({"ones": [0], "time": 0}, "not a time"),
    ],
)
def test_bad_bits_are_refused_before_they_leave(dial, arguments, message):
    with dial() as node, pytest.raises(InputError, match=message):
        node.set("s0~t", **arguments)


def test_no_coordinator_and_no_tls_are_explained():
    with pytest.raises(UnavailableError, match="nothing listens there"):
        Node("optical", f"127.0.0.1:{free_port()}", plaintext=True, timeout=0.5)
    with pytest.raises(InputError, match="tls=FOLDER"):
        Node("optical", "127.0.0.1:1")
