"""Equipment pushes readings to its own vendor's node."""

import json
import math

import grpc
import pytest

from coordinator.setup.authority import Authority
from corrobit.tls import Credentials, Identity
from corrobit.v1 import readings_pb2 as pb
from corrobit.v1.readings_pb2_grpc import ReadingsStub
from tests.equipment.tools import refused
from tests.fuzz.mutation import mutants
from tests.fuzz.test_handlers import answers
from tests.support import free_port, run
from vendor_node.sources.pushed import Pushed


def test_a_pushed_reading_raises_a_bit_and_goes_stale(rig):
    own, port = Authority.create(), free_port()
    files = {
        "node": own.issue(Identity("site", "node"), ["localhost"]),
        "box": own.issue(Identity("site", "box")),
        "own": own.pair,
    }
    for name, pair in files.items():
        (rig.folder / f"{name}.crt").write_bytes(pair.certificate)
        (rig.folder / f"{name}.key").write_bytes(pair.key)
    (rig.folder / "ups.csv").write_text("device,component,scope\nups1,,s01\n")
    source = {"grpc": f"tls://127.0.0.1:{port}", "stale_after": 3}
    rig.serve().start_nodes(
        "power",
        sources=[source | {"certificate": "node.crt", "key": "node.key", "authority": "own.crt"}],
        inventory="ups.csv",
        detectors={"mains": {"bit": 0, "metric": "volts", "below": 100}},
    )

    def push(pair, **fields):
        credentials = Credentials(own.pair.certificate, *pair).for_client()
        reading = pb.Reading(**{"device": "ups1", "metric": "volts", "value": 230} | fields)
        with grpc.secure_channel(f"localhost:{port}", credentials) as channel:
            return ReadingsStub(channel).Push(pb.PushRequest(readings=[reading]), timeout=20).used

    with refused("UNAVAILABLE", ""):
        push(Authority.create().issue(Identity("site", "box")))
    with refused("INVALID_ARGUMENT", "Give microseconds"):
        push(files["box"], time=1_800_000_000)
    with refused("INVALID_ARGUMENT", "lacks its device"):
        push(files["box"], device="")
    assert push(files["box"], metric="amps", value=math.inf) == 0

    request = json.dumps({"readings": [{"device": "ups1", "metric": "Volts", "value": 3}]})
    tls = ["-cacert", "own.crt", "-cert", "box.crt", "-key", "box.key"]
    call = [f"localhost:{port}", "corrobit.v1.Readings/Push"]
    assert json.loads(run("grpcurl", *tls, "-d", request, *call, cwd=rig.folder).stdout)["used"]
    (incident,) = rig.wait_for(rig.named)

    def bits():
        return rig.coordinator.api.call("GET", "incidents", incident["id"])["bits_now"]

    rig.wait_for(lambda: bits()["power.0"] == "unknown")
    push(files["box"])
    rig.wait_for(lambda: not rig.named())

    reading = pb.Reading(device="ups1", component="a", metric="volts", value=1, time=2**51)
    damaged = mutants([pb.PushRequest(readings=[reading]).SerializeToString()], 100)
    credentials = Credentials(own.pair.certificate, *files["box"]).for_client()
    with grpc.secure_channel(call[0], credentials) as channel:
        assert {answers(channel, call[1], [it]) for it in damaged} == {True, False}


@pytest.mark.parametrize("address", ["tcp://0.0.0.0:7444", "tls://0.0.0.0:7444"])
def test_it_never_listens_to_the_network_unguarded(address):
    with pytest.raises(ValueError, match="tls://"):
        Pushed(grpc=address)
