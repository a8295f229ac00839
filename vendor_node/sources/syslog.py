"""Syslog over UDP, TCP and TLS."""

import asyncio
import socket
from collections import defaultdict
from typing import Annotated, Self, cast

from pydantic import model_validator

from corrobit.config import FieldError, RelativePath
from vendor_node.live.tasks import doze, forever
from vendor_node.sources import listening
from vendor_node.sources.base import MAX_CONNECTIONS, Outlet
from vendor_node.sources.framing import Frames, one_line
from vendor_node.sources.history import LogSource
from vendor_node.sources.listening import Endpoint, written_as

_LARGEST_DATAGRAM = 65535
_DATAGRAMS_AT_ONCE = 4096
# In a burst, waiting this long makes blocks large enough to be cheap. A lone line never waits.
_GATHER = 0.002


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
        senders: set[asyncio.BaseTransport] = set()
        server = await asyncio.get_running_loop().create_server(
            lambda: _Connection(outlet, self.device, senders),
            sock=listener,
            backlog=MAX_CONNECTIONS,
            ssl=tls,
            ssl_handshake_timeout=10 if tls else None,
        )
        outlet.up()
        try:
            await forever()
        finally:
            server.close()
            for sender in list(senders):
                cast(asyncio.Transport, sender).abort()
            await asyncio.sleep(0)


class _Connection(asyncio.Protocol):
    def __init__(self, outlet: Outlet, device: str | None, senders: set[asyncio.BaseTransport]):
        self._outlet, self._device, self._senders = outlet, device, senders
        self._frames = Frames()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport
        if peer := transport.get_extra_info("peername"):
            self._device = self._device or listening.sender_name(peer[0])
        if len(self._senders) < MAX_CONNECTIONS:
            self._senders.add(transport)
        else:
            self._outlet.lost("too many connections")
            transport.close()

    def data_received(self, data: bytes) -> None:
        self._outlet.lines(self._frames.feed(data), self._device)
        self._outlet.lost("line too long", self._frames.take_cut())

    def eof_received(self) -> None:
        self._outlet.lines(self._frames.finish(), self._device)

    def connection_lost(self, error: Exception | None) -> None:
        self._senders.discard(self._transport)
        # Half a line could name another port: et-0/0/1 for et-0/0/12.
        self._outlet.lost("connection broke in a line", int(bool(self._frames.held)))
