"""What each source talks to. Files and syslog carry every round, and the others one.

SNMP has a trap or a row for one port in ten.
"""

import asyncio
import json
import shutil
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import Any

import aiohttp
import grpc
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from corrobit.errors import UnavailableError
from corrobit.times import format_time
from corrobit.v1 import readings_pb2
from simulations.bench.node.estate import Estate, is_faulty
from simulations.processes import Processes, free_port

Taken = Callable[[int], Awaitable[None]]
"""Waits until the node has so many lines or readings."""
Offer = tuple[dict[str, object], Callable[[Taken], Awaitable[None]]]
"""A source's settings, and what feeds it once it runs."""
Peer = Callable[[Estate], AbstractAsyncContextManager[Offer]]

_BURST = 100  # Datagrams that any receive buffer holds.
_EXAMPLE = "1.3.6.1.4.1.32473"
_SNMP_SHARE = 10


@asynccontextmanager
async def _syslog(estate: Estate) -> AsyncIterator[Offer]:
    async def send(taken: Taken) -> None:
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(estate.log)
        writer.close()
        await taken(len(estate.readings))

    yield {"syslog": f"tcp://127.0.0.1:{(port := free_port())}"}, send


@asynccontextmanager
async def _followed(kind: str, estate: Estate) -> AsyncIterator[Offer]:
    path = estate.write("followed", ["time,device,component,rx_dbm"])

    async def send(taken: Taken) -> None:
        with path.open("ab") as file:
            file.write(estate.log if kind == "file" else estate.rows.encode())
        await taken(len(estate.readings))

    yield {kind: path.name}, send


@asynccontextmanager
async def _traps(estate: Estate) -> AsyncIterator[Offer]:
    from pyasn1.codec.ber.encoder import encode
    from pysnmp.proto.api import v2c

    trap, message = v2c.TrapPDU(), v2c.Message()
    v2c.apiTrapPDU.set_defaults(trap)
    v2c.apiMessage.set_defaults(message)
    v2c.apiMessage.set_pdu(message, trap)
    datagram, port = encode(message), free_port(socket.SOCK_DGRAM)

    async def send(taken: Taken) -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for sent in range(1, (count := estate.size // _SNMP_SHARE) + 1):
                sender.sendto(datagram, ("127.0.0.1", port))
                if sent % _BURST == 0 or sent == count:
                    await taken(sent)

    yield {"traps": f"udp://127.0.0.1:{port}", "community": "public"}, send


@asynccontextmanager
async def _alertmanager(estate: Estate) -> AsyncIterator[Offer]:
    alerts = [
        {
            "status": "firing",
            "startsAt": format_time(it.time),
            "labels": {"instance": it.device, "kind": "LOS" if is_faulty(it) else "OK"}
            | {"port": it.component},
        }
        for it in estate.rounds[0]
    ]
    url, body = f"http://127.0.0.1:{free_port()}", json.dumps({"alerts": alerts})

    async def send(taken: Taken) -> None:
        async with aiohttp.ClientSession() as session, session.post(url, data=body):
            await taken(estate.size)

    yield {"alertmanager": url}, send


@asynccontextmanager
async def _prometheus(estate: Estate) -> AsyncIterator[Offer]:
    page = "".join(
        f'{name}{{box="{it.device}",port="{it.component}"}} {it.value}\n'
        for name in ["rx_dbm", *(f"unread_{number}" for number in range(9))]
        for it in estate.rounds[0]
    )

    async def serve(_: web.BaseRequest) -> web.Response:
        return web.Response(text=page)

    async with RawTestServer(serve) as server:
        source: dict[str, object] = {"prometheus": str(server.make_url("/")), "device_label": "box"}
        yield source, lambda taken: taken(estate.size)


@asynccontextmanager
async def _snmp(estate: Estate) -> AsyncIterator[Offer]:
    if not (snmpd := shutil.which("snmpd") or shutil.which("/usr/sbin/snmpd")):
        raise UnavailableError("this needs the program snmpd. On Debian: apt install snmpd")
    address, rows = f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}", estate.size // _SNMP_SHARE
    lines = [f"[snmp] persistentDir {estate.folder}", "rocommunity bench 127.0.0.1"]
    for row in range(1, rows + 1):
        lines += [f"override .{_EXAMPLE}.1.{row} octet_str p{row}"]
        lines += [f"override .{_EXAMPLE}.2.{row} integer -12"]
    options = ["-f", "-Le", "-C", "-I", "-smux", "-m", "", "-c", estate.write("snmpd.conf", lines)]
    source: dict[str, object] = {"snmp": address, "community": "bench", "device": "r0"}
    source |= {"component": f"{_EXAMPLE}.1", "metrics": {"rx_dbm": f"{_EXAMPLE}.2"}, "timeout": 60}
    with Processes.within(estate.folder) as processes:
        agent = processes.start("snmpd", [snmpd, *options, f"udp:{address}"])
        processes.wait_for(lambda: "NET-SNMP version" in agent.logged())
        yield source, lambda taken: taken(rows)


@asynccontextmanager
async def _gnmi(estate: Estate) -> AsyncIterator[Offer]:
    """Each port's leaf comes, and is then deleted."""
    from pygnmi.spec.v080 import gnmi_pb2 as pb

    updates, deletions = [], []
    for number, it in enumerate(estate.rounds[0]):
        port = pb.PathElem(name="port", key={"name": f"p{number}"})
        leaf = {"path": pb.Path(elem=[port, {"name": "rx"}]), "val": {"double_val": it.value}}
        updates.append(pb.SubscribeResponse(update={"update": [leaf]}))
        deletions.append(pb.SubscribeResponse(update={"delete": [pb.Path(elem=[port])]}))

    async def subscribe(*_: object) -> AsyncIterator[bytes]:
        for response in updates + deletions:
            yield response.SerializeToString()
        await asyncio.Event().wait()

    handlers: dict[str, Any] = {"Subscribe": grpc.stream_stream_rpc_method_handler(subscribe)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("gnmi.gNMI", handlers)])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    source = {"gnmi": address, "plaintext": True, "device": "r0", "metrics": {"rx_dbm": "/port/rx"}}
    await server.start()
    try:
        yield source, lambda taken: taken(2 * estate.size)
    finally:
        await server.stop(None)


@asynccontextmanager
async def _pushed(estate: Estate) -> AsyncIterator[Offer]:
    request, address = readings_pb2.PushRequest(), f"127.0.0.1:{free_port()}"
    for _, device, component, metric, value in estate.rounds[0]:
        request.readings.add(device=device, component=component, metric=metric, value=value)

    async def send(taken: Taken) -> None:
        async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            push: Any = channel.unary_unary("/corrobit.v1.Readings/Push")
            await push(request.SerializeToString())
        await taken(estate.size)

    yield {"grpc": f"tcp://{address}"}, send


KINDS: dict[str, Peer] = {
    "syslog": _syslog,
    "file": partial(_followed, "file"),
    "traps": _traps,
    "alertmanager": _alertmanager,
    "readings": partial(_followed, "readings"),
    "prometheus": _prometheus,
    "snmp": _snmp,
    "gnmi": _gnmi,
    "grpc": _pushed,
}
