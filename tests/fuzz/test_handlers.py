"""Every gRPC call of a real coordinator, given damaged bytes and awkward but valid messages."""

import random
import time
from pathlib import Path

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from grpc_reflection.v1alpha import reflection_pb2

from corrobit import tls
from corrobit.bits import Value
from corrobit.invitation import Invitation
from corrobit.v1 import enrolment_pb2, operator_pb2
from corrobit.v1 import federation_pb2 as pb
from tests.equipment.tools import channel_of, invite
from tests.fuzz.mutation import EFFORT, mutants
from tests.service.rig import SPAN, batch, say

# Anything else, above all UNKNOWN, is a crash in a handler.
ANSWERS = {
    "INVALID_ARGUMENT",
    "PERMISSION_DENIED",
    "UNAUTHENTICATED",
    "FAILED_PRECONDITION",
    "NOT_FOUND",
}
NOW = round(time.time() * 1e6)
TIMES = [1, NOW - 10**9, NOW - 10**6, NOW, NOW + 1, 2**63 - 1]
SIGNED = x509.CertificateSigningRequestBuilder(x509.Name([])).sign(
    tls.new_key()[0], hashes.SHA256()
)
CHANGE = pb.Change(scope="s01", bits=[0, 1], value=pb.VALUE_ONE, time=NOW)
VECTOR = {"vendors": {"power": {"ones": b"\1", "unknown": b"\2"}}, "kind": "site"}
CALLS = {
    "corrobit.v1.Federation/Report": pb.ReportRequest(vendor="power", node=1, changes=[CHANGE] * 2),
    "corrobit.v1.Federation/Watch": pb.WatchRequest(vendor="power", results_after=2**64 - 1),
    "corrobit.v1.Operator/Classify": operator_pb2.ClassifyRequest(vectors=[VECTOR]),
    "corrobit.v1.Enrolment/Renew": enrolment_pb2.RenewRequest(),
    "corrobit.v1.Enrolment/Join": enrolment_pb2.JoinRequest(
        signing_request=SIGNED.public_bytes(serialization.Encoding.PEM).decode()
    ),
    "grpc.health.v1.Health/Check": pb.WatchRequest(vendor="corrobit.v1.Federation"),
    "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": (
        reflection_pb2.ServerReflectionRequest(file_containing_symbol="corrobit.v1.Federation")
    ),
}


def answers(channel, method, messages, most=None):
    """Call with raw bytes, and say whether the handler took them."""
    call = channel.stream_stream(f"/{method}")(iter(messages), timeout=20)
    try:
        for number, _ in enumerate(call, 1):
            if number == most:
                break
    except grpc.RpcError as error:
        assert error.code().name in ANSWERS, (error.details(), messages)
        return False
    finally:
        call.cancel()
    return True


@pytest.mark.parametrize("method", CALLS)
def test_a_damaged_request_gets_an_answer_or_a_reason(running, method):
    if method.endswith("Join"):
        made = invite(running, "power")["invitation"]
        channel = channel_of(running, Invitation.parse(made, Path()).credentials)
    else:
        channel = running.channel("operator" if method.endswith("Classify") else "power")
    good, most = CALLS[method].SerializeToString(), 1 if method.endswith("Watch") else None
    with channel:
        assert answers(channel, method, [good], most)
        assert False in {answers(channel, method, [it], most) for it in mutants([good], 100)}


def test_a_damaged_stream_ends_with_a_reason(running):
    hello = pb.Hello(vendor="power", node=200, epoch=1, results_after=1, time=NOW)
    good = [pb.NodeMessage(hello=hello).SerializeToString(), batch(1, ("s01", 1), ("s02", 3))]
    good.append(pb.NodeMessage(heartbeat={"time": NOW}).SerializeToString())
    with running.channel("power") as channel:
        for place, message in enumerate(good):
            for damaged in mutants([message], 50):
                answers(
                    channel,
                    "corrobit.v1.Federation/Connect",
                    [*good[:place], damaged, *good[place + 1 :]],
                )


def test_awkward_batches_leave_a_journal_that_a_restart_agrees_with(rig):
    chance = random.Random(0)
    rig.edit("federation", settle="1h", silent_after="1h")
    rig.serve()
    for _ in range(40 * EFFORT):
        vendor, epoch = chance.choice(["power", "optical", "router"]), chance.choice([1, 2**64 - 1])
        hello = pb.Hello(vendor=vendor, node=chance.choice([1, 65535]), epoch=epoch)
        messages = [pb.NodeMessage(hello=hello)]
        for _ in range(chance.randrange(8)):
            rows = chance.randrange(8)
            fields = {
                "sequence": time.time_ns() if chance.random() < 0.95 else 2**64 - 1,
                "scopes": chance.choices(["s01", SPAN, SPAN, "", "\0", "é" * 500], k=rows),
                "bits": chance.choices(
                    [b"", b"\1", b"\2", b"\3", b"\1\0\0", b"\xff" * 999], k=rows
                ),
                "values": chance.choices(range(3), k=rows),
                "times": chance.choices(TIMES, k=rows),
                "snapshot": chance.choice([0, 0, 1, 2, 99]),
            }
            messages.append(pb.NodeMessage(batch=fields))
        with rig.channel(vendor) as channel:
            encoded = [it.SerializeToString() for it in messages]
            assert answers(channel, "corrobit.v1.Federation/Connect", encoded)
    before = rig.coordinator.incidents(ended=1000)
    assert before
    rig.kill()
    assert rig.serve().coordinator.incidents(ended=1000) == before
    with rig.stream("power", node=7) as stream:
        say(stream, ("s02", 1), value=Value.ONE)
    assert "s02" in [it["scope"] for it in rig.named()]
