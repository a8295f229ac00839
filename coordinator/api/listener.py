"""Serving an application on a site's HTTP and HTTPS sockets."""

import asyncio
import contextlib
import ssl
from collections.abc import Iterator
from typing import Any

import uvicorn
from fastapi import FastAPI

from coordinator.service.site import Site
from corrobit.address import Address

_TICKS_PER_CERTIFICATE = 30  # Of 0.1 s each.
_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
]


class _Uvicorn(uvicorn.Server):
    async def on_tick(self, counter: int) -> bool:
        """Take up a renewed certificate. Files that are half replaced wait for the next turn."""
        config = self.config
        if config.ssl and config.ssl_certfile and counter % _TICKS_PER_CERTIFICATE == 0:
            # A load that fails may leave a context without a key, so a spare one goes first.
            with contextlib.suppress(OSError):
                for context in ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), config.ssl:
                    context.load_cert_chain(config.ssl_certfile, config.ssl_keyfile, password="")
        return await super().on_tick(counter)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The coordinator decides when to stop.


class Listener:
    def __init__(self, site: Site, app: FastAPI):
        self.local_url = f"http://{Address(*site.http.getsockname()[:2])}"
        self._servers = {site.http: _server(app)}
        if site.https and site.https_files:
            certificate, key = site.https_files
            self._servers[site.https] = _server(app, ssl_certfile=certificate, ssl_keyfile=key)

    async def run(self) -> None:
        # A server closes the socket that it is given, and a replica's ports must stay its own.
        await asyncio.gather(*(it.serve([socket.dup()]) for socket, it in self._servers.items()))

    def stop(self) -> None:
        for server in self._servers.values():
            server.should_exit = True


def _server(app: FastAPI, **tls: Any) -> _Uvicorn:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        headers=_HEADERS,
        lifespan="off",
        ws="none",
        timeout_keep_alive=20,
        timeout_graceful_shutdown=1,
        **tls,
    )
    return _Uvicorn(config)
