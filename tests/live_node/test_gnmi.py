"""gNMI against a small target that speaks the published protocol over real gRPC and TLS."""

import asyncio
import json
import math
from contextlib import asynccontextmanager

import grpc
import pytest

from tests.support import free_port
from vendor_node.sources.gnmi import Gnmi

pb = pytest.importorskip("pygnmi.spec.v080.gnmi_pb2")
rpc = pytest.importorskip("pygnmi.spec.v080.gnmi_pb2_grpc")

SYNC = pb.SubscribeResponse(sync_response=True)
METRICS = {
    "oper": "/interfaces/interface/state/oper-status",
    "errors": "/interfaces/interface[name=*]/state/counters/in-errors",
}


def path(*names):
    return pb.Path(elem=[pb.PathElem(name=name) for name in names])


def port(name, *leaf, **value):
    prefix = path("interfaces", "interface")
    prefix.elem[1].key["name"] = name
    if not value:
        return pb.SubscribeResponse(update=pb.Notification(delete=[prefix]))
    update = pb.Update(path=path("state", *leaf), val=pb.TypedValue(**value))
    return pb.SubscribeResponse(update=pb.Notification(prefix=prefix, update=[update]))


class Target(rpc.gNMIServicer):
    def __init__(self, certificates):
        self.address, self.certificates = f"localhost:{free_port()}", certificates
        self.responses, self.requests = asyncio.Queue(), []

    def source(self, **settings):
        login = {"username": "ops", "password": "sesame", "device": "r1"}
        trust = {"authority": self.certificates / "authority.crt"}
        return Gnmi(gnmi=self.address, metrics=METRICS, **login | trust | settings)

    def send(self, *responses):
        for response in responses:
            self.responses.put_nowait(response)

    @asynccontextmanager
    async def serving(self):
        pair = [(self.certificates / f"coordinator.{end}").read_bytes() for end in ("key", "crt")]
        server = grpc.aio.server()
        rpc.add_gNMIServicer_to_server(self, server)
        server.add_secure_port(self.address, grpc.ssl_server_credentials([pair]))
        await server.start()
        try:
            yield
        finally:
            await server.stop(None)

    async def Subscribe(self, requests, context):
        if dict(context.invocation_metadata())["password"] != "sesame":
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "wrong password")
        self.requests.append(await anext(aiter(requests)))
        while True:
            yield await self.responses.get()


@pytest.fixture
def target(coordinator):
    return Target(coordinator.folder / "certs")


async def test_leaves_become_readings_in_each_encoding(target, outlet):
    container = {"openconfig-interfaces:oper-status": "DOWN", "counters": {"in-errors": "12"}}
    target.send(
        port("et-0", "oper-status", string_val="UP"),
        port("et-0", "counters", "in-errors", uint_val=7),
        port("et-2", "oper-status", string_val="LOWER_LAYER_DOWN"),
        port("et-0", "description", string_val="not asked for"),
        port("et-1", json_ietf_val=json.dumps(container).encode()),
        SYNC,
    )
    async with target.serving(), outlet.running(target.source()):
        await outlet.until(lambda: "r1" in outlet.problems)
        assert outlet.values == {
            ("r1", "et-0", "oper"): 1,
            ("r1", "et-0", "errors"): 7,
            ("r1", "et-1", "oper"): 0,
            ("r1", "et-1", "errors"): 12,
            ("r1", "et-2", "oper"): 0,
        }
        target.send(port("et-1"))
        await outlet.until(lambda: math.isnan(outlet.values["r1", "et-1", "oper"]))
    first, _ = target.requests[0].subscribe.subscription
    assert (first.mode, first.sample_interval) == (pb.SAMPLE, 10**10)


async def test_a_target_that_restarts_is_down_and_then_back_without_its_old_leaves(target, outlet):
    target.send(*(port(name, "oper-status", string_val="UP") for name in ("et-0", "et-1")), SYNC)
    async with outlet.running(target.source()):
        async with target.serving():
            await outlet.until(lambda: outlet.values and not outlet.problems.get("r1", "unheard"))
        await outlet.until(lambda: outlet.problems["r1"])
        target.send(port("et-0", "oper-status", string_val="DOWN"), SYNC)
        async with target.serving():
            await outlet.until(lambda: not outlet.problems["r1"])
    assert outlet.values["r1", "et-0", "oper"] == 0
    assert math.isnan(outlet.values["r1", "et-1", "oper"])


@pytest.mark.parametrize(
    ("settings", "problem"), [({"every": 0.05}, "sent nothing"), ({"password": "x"}, "password")]
)
async def test_a_silent_or_refusing_target_is_down(target, outlet, settings, problem):
    async with target.serving(), outlet.running(target.source(**settings)):
        await outlet.until(lambda: "r1" in outlet.problems)
        assert problem in outlet.problems["r1"]
