"""A replica that is not active passes nodes' connections on, unread, to the one that is.

TLS runs from the node to the active replica, so identities and limits hold as ever.
"""

import asyncio
import contextlib
import logging
import socket

from corrobit.address import Address

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 1
_CHUNK = 2**18


class Doorway:
    def __init__(self, listen: Address):
        self._listen = listen
        self._target: Address | None = None
        self._server: asyncio.Server | None = None
        self._passing: set[asyncio.StreamWriter] = set()

    async def lead_to(self, target: Address | None) -> None:
        """With None it closes, so that a node tries its next address at once."""
        if target == self._target:
            return
        self._target = target
        if self._server:
            self._server.close()
            self._server = None
        for end in self._passing:
            end.transport.abort()
        if target:
            try:
                self._server = await asyncio.start_server(self._pass_on, *self._listen)
            except OSError as error:
                log.error("nodes cannot dial %s: %s", self._listen, error.strerror)

    async def _pass_on(self, reader: asyncio.StreamReader, node: asyncio.StreamWriter) -> None:
        self._passing.add(node)
        # A machine that dies closes no connection.
        node.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        with contextlib.suppress(OSError), contextlib.closing(node):
            if target := self._target:
                dialling = asyncio.open_connection(*target)
                answers, active = await asyncio.wait_for(dialling, _CONNECT_SECONDS)
                await asyncio.gather(_pour(reader, active), _pour(answers, node))
        self._passing.discard(node)


async def _pour(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(sink):
        while data := await source.read(_CHUNK):
            sink.write(data)
            await sink.drain()
