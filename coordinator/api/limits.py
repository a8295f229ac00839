"""Refusing an outsize request before it is read, which would be before the caller is checked."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY_BYTES = 2**20


class BodyLimit:
    def __init__(self, app: ASGIApp):
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, answer = Headers(scope=scope), self._app
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            detail = "Send a body of at most 1 MiB, with its Content-Length."
            answer = JSONResponse({"detail": detail}, 413)
        await answer(scope, receive, send)
