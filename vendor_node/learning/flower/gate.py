"""The link's one door to the network, which lets only the calls of sites through.

A SuperLink serves its sites and its administration on one port, and asks no credentials for the
latter. Whoever reached that port could admit a node, or send code to every site. So the SuperLink
listens on loopback, and this passes on its Fleet API, where each call is signed by a site's key.
"""

import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web

from corrobit.address import Address
from vendor_node.learning.flower.folder import Link

_MAX_BYTES = 32 * 2**20
_PER_CONNECTION = {"host", "connection", "content-length", "transfer-encoding", "keep-alive"}


@asynccontextmanager
async def gate(link: Link, listener: socket.socket, superlink: Address) -> AsyncIterator[None]:
    inward = aiohttp.TCPConnector(
        ssl=ssl.create_default_context(cafile=link.certificate),
        keepalive_timeout=2,  # The SuperLink closes an idle connection after 5 s.
    )
    outward = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    outward.load_cert_chain(link.certificate, link.key)

    async def forward(request: web.Request) -> web.Response:
        url = f"https://{superlink}/v1/fleet/{request.match_info['call']}"
        body, headers = await request.read(), _end_to_end(request)
        try:
            async with session.post(url, data=body, headers=headers) as answer:
                body, headers = await answer.read(), _end_to_end(answer)
                return web.Response(status=answer.status, body=body, headers=headers)
        except aiohttp.ClientError:
            raise web.HTTPServiceUnavailable from None

    application = web.Application(client_max_size=_MAX_BYTES)
    application.router.add_post("/v1/fleet/{call:[a-z-]+}", forward)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    async with aiohttp.ClientSession(connector=inward, auto_decompress=False) as session:
        await runner.setup()
        try:
            await web.SockSite(runner, listener, ssl_context=outward).start()
            yield
        finally:
            await runner.cleanup()


def _end_to_end(message: web.Request | aiohttp.ClientResponse) -> dict[str, str]:
    return {k: v for k, v in message.headers.items() if k.lower() not in _PER_CONNECTION}
