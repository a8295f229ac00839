"""The HTTP server: the API behind its token, and health and metrics in the open."""

import contextlib
import secrets
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from coordinator.api.contact import Contact
from coordinator.api.desk import NotFoundError
from coordinator.api.routes import routes
from coordinator.service.coordinator import Coordinator
from coordinator.service.metrics import Metrics
from corrobit import __version__
from corrobit.address import Address
from corrobit.errors import CorrobitError, InputError


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The coordinator decides when to stop.


class WebServer:
    def __init__(self, coordinator: Coordinator, nodes: Address):
        self._site, self.nodes = coordinator.site, nodes
        self.url = f"http://{Address(*self._site.http.getsockname()[:2])}"
        self._token = secrets.token_urlsafe(32)
        app = _app(coordinator, self._token)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
        self._server = _Uvicorn(config)

    async def run(self) -> None:
        Contact(self.url, self._token, str(self.nodes)).write(self._site.state)
        try:
            await self._server.serve([self._site.http])
        finally:
            Contact.remove(self._site.state)

    def stop(self) -> None:
        self._server.should_exit = True


def _app(coordinator: Coordinator, token: str) -> FastAPI:
    # The stock documentation pages load their scripts from elsewhere.
    app = FastAPI(title="Corrobit", version=__version__, docs_url=None, redoc_url=None)
    metrics = Metrics(coordinator.recorder, coordinator.nodes, coordinator.courier)

    async def caller(
        given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())],
        corrobit_user: Annotated[str, Header(max_length=200)] = "operator",
    ) -> str:
        if not secrets.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(401, "The token is wrong. It changes at each start.")
        return unquote(corrobit_user)

    app.include_router(routes(coordinator, caller))

    @app.get("/healthz", response_class=PlainTextResponse)
    async def alive() -> str:
        return "alive\n"

    @app.get("/readyz")
    async def ready() -> PlainTextResponse:
        if coordinator.recorder.failure:
            return PlainTextResponse("the store is failing\n", 503)
        return PlainTextResponse("ready\n")

    @app.get("/metrics")
    async def scrape() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(CorrobitError)
    async def refuse(_: Request, error: CorrobitError) -> JSONResponse:
        code = (
            404
            if isinstance(error, NotFoundError)
            else 400
            if isinstance(error, InputError)
            else 503
        )
        return JSONResponse({"detail": str(error)}, code)

    @app.exception_handler(RequestValidationError)
    async def misread(_: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        return JSONResponse({"detail": f"{fault['loc'][-1]}: {message}"}, 400)

    return app
