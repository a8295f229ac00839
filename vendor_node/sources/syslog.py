"""Syslog over UDP, TCP and TLS."""

import asyncio
import socket
import ssl
from collections import defaultdict
from contextlib import suppress
from typing import Annotated, Self

from pydantic import model_validator

from corrobit.config import FieldError, RelativePath
from vendor_node.sources import listening
from vendor_node.sources.base import MAX_CONNECTIONS, Outlet
from vendor_node.sources.framing import Frames, one_line
from vendor_node.sources.history import LogSource
from vendor_node.sources.listening import Endpoint, written_as
from vendor_node.tasks import Crew, doze, race

_LARGEST_DATAGRAM = 65535
_DATAGRAMS_AT_ONCE = 4096
# In a burst, waiting this long makes blocks large enough to be cheap. A lone line never waits.
_GATHER = 0.002
_HANDSHAKE_WITHIN = 10.0


class Syslog(LogSource):
    syslog: Annotated[Endpoint, written_as("udp", "tcp", "tls", port=5514)]
    certificate: RelativePath | None = None
    key: RelativePath | None = None
    authority: RelativePath | None = None

    @model_validator(mode="after")
    def _certificate_goes_with_tls(self) -> Self:
        if self.syslog.scheme == "tls" and not self.certificate:
            raise FieldError("needs `certificate:` and `key:` beside it for tls://.", "syslog")
        if self.syslog.scheme != "tls" and (self.certificate or self.key or self.authority):
            raise FieldError("has certificates but would not use them. Write tls://.", "syslog")
        return self

    async def run(self, outlet: Outlet) -> None:
        with listening.bind(self.syslog) as listener:
            await self.read_history(outlet)
            if self.syslog.scheme == "udp":
                await self._receive(listener, outlet)
            else:
                await self._serve(listener, outlet)

    async def _receive(self, listener: socket.socket, outlet: Outlet) -> None:
        loop, readable, dropped = asyncio.get_running_loop(), asyncio.Event(), 0
        loop.add_reader(listener, readable.set)
        outlet.up()
        try:
            while True:
                await doze(readable, None)
                while count := self._drain(listener, outlet):
                    loop.remove_reader(listener)
                    before, dropped = dropped, listening.datagrams_dropped(listener)
                    outlet.lost("receive buffer full", (dropped - before) % 2**32)
                    await asyncio.sleep(0 if count == _DATAGRAMS_AT_ONCE else _GATHER)
                loop.add_reader(listener, readable.set)
        except asyncio.CancelledError:
            self._drain(listener, outlet)
            raise
        finally:
            loop.remove_reader(listener)

    def _drain(self, listener: socket.socket, outlet: Outlet) -> int:
        """Deliver the datagrams that wait, a block for each sender, and say how many."""
        by_sender: dict[str, list[bytes]] = defaultdict(list)
        try:
            for _ in range(_DATAGRAMS_AT_ONCE):
                datagram, sender = listener.recvfrom(_LARGEST_DATAGRAM)
                by_sender[sender[0]].append(one_line(datagram))
        except BlockingIOError:
            pass
        for host, lines in by_sender.items():
            outlet.lines(b"\n".join(lines), self.device or listening.sender_name(host))
        return sum(map(len, by_sender.values()))

    async def _serve(self, listener: socket.socket, outlet: Outlet) -> None:
        tls = None
        if self.certificate:
            tls = listening.server_context(self.certificate, self.key, self.authority)
        loop, senders = asyncio.get_running_loop(), Crew()
        outlet.up()

        async def accept() -> None:
            while True:
                with suppress(ConnectionAbortedError):
                    connection, peer = await loop.sock_accept(listener)
                    if len(senders) < MAX_CONNECTIONS:
                        device = self.device or listening.sender_name(peer[0])
                        senders.start(_hear(connection, tls, _Sender(outlet, device)))
                    else:
                        outlet.lost("too many connections")
                        connection.close()

        try:
            await race(accept(), senders.watch())
        finally:
            await senders.dismiss()


class _Sender(asyncio.Protocol):
    def __init__(self, outlet: Outlet, device: str):
        self.outlet, self.gone = outlet, asyncio.Event()
        self._device, self._frames = device, Frames()

    def data_received(self, data: bytes) -> None:
        self.outlet.lines(self._frames.feed(data), self._device)
        self.outlet.lost("line too long", self._frames.take_cut())

    def eof_received(self) -> None:
        self.outlet.lines(self._frames.finish(), self._device)

    def connection_lost(self, error: Exception | None) -> None:
        # Half a line could name another port: et-0/0/1 for et-0/0/12.
        self.outlet.lost("connection broke in a line", int(bool(self._frames.held)))
        self.gone.set()


async def _hear(connection: socket.socket, tls: ssl.SSLContext | None, sender: _Sender) -> None:
    try:
        transport, _ = await asyncio.get_running_loop().connect_accepted_socket(
            lambda: sender,
            connection,
            ssl=tls,
            ssl_handshake_timeout=_HANDSHAKE_WITHIN if tls else None,
        )
    except OSError:
        sender.outlet.lost("failed TLS handshake")
        return
    try:
        await sender.gone.wait()
    finally:
        transport.abort()
