"""The gRPC services, spoken to directly."""

import urllib.error
import urllib.request
from datetime import timedelta

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from coordinator.setup.authority import Authority, Pair
from corrobit.bits import Value
from corrobit.tls import Identity
from corrobit.v1 import federation_pb2 as pb
from corrobit.v1 import operator_pb2, operator_pb2_grpc
from simulations.stream import Stream, encoded
from tests.service.rig import SPAN, batch, say


def ending(opening, *messages):
    """The status that a stream ends with."""
    with pytest.raises(grpc.RpcError) as caught, opening as stream:
        for message in messages:
            stream.send(message)
        while True:
            stream.read()
    return caught.value.code(), caught.value.details()


def with_pair(rig, pair):
    authority = (rig.folder / "certs/authority.crt").read_bytes()
    credentials = grpc.ssl_channel_credentials(authority, *(pair[::-1] if pair else ()))
    channel = grpc.secure_channel(rig.address, credentials)
    return Stream.open(channel, pb.Hello(vendor="power", node=9, epoch=1))


def test_a_vendor_can_neither_set_nor_read_anothers_bits(running):
    code, message = ending(running.stream("router", certificate="optical"))
    assert (code, "for vendor optical" in message) == (StatusCode.PERMISSION_DENIED, True)

    with running.stream("optical") as optical, running.stream("router") as router:
        # In the joined vector, these two stand where the router's first two do.
        say(optical, (SPAN, 0b110000))
        assert [it.code for it in optical.refusals] == [StatusCode.OUT_OF_RANGE.value[0]]
        assert running.coordinator.incidents() == []

        say(router, (SPAN, 0b100))
        while not router.results:
            router.read()
        say(router, (SPAN, 0b11))
        while not optical.results:
            optical.read()
        assert router.results[0].failure == 0
        assert [it.failure for it in optical.results] == [1]
        say(router, (SPAN, 0b111), value=Value.ZERO)


def test_an_unknown_scope_is_set_aside_and_the_other_rows_count(running):
    with running.stream("power") as power:
        say(power, ("nowhere", 1), ("s01", 1))
        assert "no scope 'nowhere'" in power.refusals[0].message
        assert [(it["failure"], it["scope"]) for it in running.named()] == [
            ("mains-failure", "s01")
        ]
        say(power, ("s01", 1), value=Value.ZERO)
        power.send(batch(1, ("s01", 1)))
        say(power)
    assert running.named() == []
    assert "no scope 'nowhere'" in running.command("status").stdout


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"sequence": 0}, "sequence 0"),
        ({"bits": []}, "different lengths"),
        ({"values": [7]}, "no Value"),
        ({"times": [0]}, "without a time"),
    ],
)
def test_a_malformed_batch_ends_its_stream_with_the_reason(running, fields, words):
    good = {"sequence": 1, "scopes": ["s01"], "bits": [b"\1"], "values": [2], "times": [1]}
    code, message = ending(running.stream("power", node=2), encoded(pb.Batch(**good | fields)))
    assert (code, words in message) == (StatusCode.INVALID_ARGUMENT, True)


def test_bytes_that_are_no_message_end_only_their_own_stream(running):
    assert (
        ending(running.stream("power", node=2), b"\xff\xff\xff")[0] == StatusCode.INVALID_ARGUMENT
    )


def test_a_newer_stream_replaces_an_older_one_with_the_same_number(running):
    with (
        running.stream("power", node=3) as older,
        running.stream("power", node=3, epoch=2),
        pytest.raises(grpc.RpcError, match="its own `node:` number"),
    ):
        older.read()


def test_a_stranger_is_turned_away_in_the_handshake(running):
    stranger = Authority.create().issue(Identity("vendor", "power"))
    assert ending(with_pair(running, stranger))[0] == StatusCode.UNAVAILABLE
    assert ending(with_pair(running, None))[0] == StatusCode.UNAVAILABLE


def test_a_certificate_that_expires_cuts_its_open_stream(running):
    files = (running.folder / f"certs/authority.{kind}" for kind in ("crt", "key"))
    authority = Authority.load(Pair(*(file.read_bytes() for file in files)))
    pair = authority.issue(Identity("vendor", "power"), lifetime=timedelta(seconds=3))
    code, message = ending(with_pair(running, pair))
    assert (code, "expired" in message) == (StatusCode.UNAUTHENTICATED, True)


def test_classify_answers_the_operator_alone(running):
    def classify(caller, **vendors):
        bits = {name: operator_pb2.VendorBits(ones=ones) for name, ones in vendors.items()}
        request = operator_pb2.ClassifyRequest(vectors=[operator_pb2.Vector(vendors=bits)])
        with running.channel(caller) as channel:
            return operator_pb2_grpc.OperatorStub(channel).Classify(request).verdicts[0]

    verdict = classify("operator", router=b"\x83")
    (named,) = verdict.failures
    assert (named.failure, named.exact, list(named.unknown)) == ("fibre-cut", False, ["optical.0"])
    assert verdict.unexplained == ["router.7"]
    with pytest.raises(grpc.RpcError, match="PERMISSION_DENIED"):
        classify("router", router=b"\3")
    with pytest.raises(grpc.RpcError, match="power has bits 0-1"):
        classify("operator", power=b"\4")


def test_classify_answers_a_batch_in_order_and_refuses_a_mistyped_kind(running):
    def named(kinds):
        bits = {"router": operator_pb2.VendorBits(ones=b"\3")}
        vectors = [operator_pb2.Vector(vendors=bits, kind=kind) for kind in kinds]
        with running.channel("operator") as channel:
            call = operator_pb2_grpc.OperatorStub(channel).Classify
            verdicts = call(operator_pb2.ClassifyRequest(vectors=vectors)).verdicts
        return [len(it.failures) for it in verdicts]

    assert named([" Span", "site", ""] * 30) == [1, 0, 1] * 30
    with pytest.raises(grpc.RpcError, match='Did you mean "span"'):
        named(["spam"])


def test_health_and_metrics_are_open_but_the_api_takes_a_token(running):
    with running.channel("power") as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == answer.SERVING
    url = running.coordinator.contact.url
    assert urllib.request.urlopen(f"{url}/readyz").read() == b"ready\n"
    assert b"corrobit_store_up 1.0" in urllib.request.urlopen(f"{url}/metrics").read()
    for headers in ({}, {"Authorization": "Bearer guess"}):
        with pytest.raises(urllib.error.HTTPError, match=r"40[13]"):
            urllib.request.urlopen(urllib.request.Request(f"{url}/api/v1/status", headers=headers))
