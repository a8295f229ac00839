"""Other people's programs, and calls to the coordinator without our node."""

import contextlib
import os
import subprocess
from pathlib import Path

import grpc
import pytest

from corrobit.tls import Credentials
from corrobit.v1 import federation_pb2 as pb
from corrobit.v1.federation_pb2_grpc import FederationStub
from simulations.processes import Process
from simulations.stream import Stream, dial
from tests.support import ROOT, program, run

CLIENT = ROOT / "clients/node"


def start_javascript(rig, vendor, certificates=None, client=CLIENT):
    """The Node.js example, which takes lines through `tell`."""
    if not (CLIENT / "node_modules").exists():
        pytest.skip("needs `npm ci` in clients/node")
    command = [program("node"), client / "example.js", vendor, rig.address]
    stem = rig.folder.parent / f"javascript-{len(rig.processes.started)}"
    out, err = stem.with_suffix(".out"), stem.with_suffix(".err")
    with out.open("wb") as stdout, err.open("wb") as stderr:
        command.append(certificates or rig.folder / "certs")
        child = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr)
    rig.processes.started.append(process := Process("javascript", child, out, err))
    return process


def tell(process, line):
    process.child.stdin.write(f"{line}\n".encode())


def path_with(*programs):
    return os.pathsep.join([*(str(Path(program(it)).parent) for it in programs), os.defpath])


def invite(rig, node, *options):
    body = {"who": node, "duration": "1h"} | dict(options)
    return rig.coordinator.api.call("POST", "enrolments", body=body)


def join(rig, made, folder, **options):
    return run("corrobit-node", "join", "-", "--tls", folder, input=made["invitation"], **options)


def stream_of(rig, folder, vendor, node):
    channel = dial(rig.address, folder, "vendor", vendor)
    return Stream.open(channel, pb.Hello(vendor=vendor, node=node, epoch=1))


def channel_of(rig, credentials: Credentials):
    return grpc.secure_channel(rig.address, credentials.for_client())


def report(channel, vendor, node, *changes, **fields):
    rows = [pb.Change(scope=scope, bits=bits, value=value) for scope, bits, value in changes]
    request = pb.ReportRequest(vendor=vendor, node=node, changes=rows, **fields)
    return FederationStub(channel).Report(request, timeout=20)


@contextlib.contextmanager
def refused(code, words):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, words in caught.value.details()) == (code, True), caught.value


def drain(stream):
    while True:
        stream.read()
