"""The HTTP face of a replica that is not active: it says why, and points to the one that is."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from coordinator.api.contact import Contact
from coordinator.api.listener import Listener
from coordinator.service.site import Site


class Standby:
    def __init__(self, site: Site):
        self.active: Contact | None = None
        self.problem: str | None = None
        """Why the database cannot be asked."""
        self._console = site.console_url
        self.listener = Listener(site, self._app())

    def _app(self) -> FastAPI:
        app, registry = FastAPI(openapi_url=None), CollectorRegistry()
        Gauge("corrobit_active", "Whether this replica serves the nodes.", registry=registry)
        store_up = Gauge("corrobit_store_up", "Whether the store answers.", registry=registry)
        store_up.set_function(lambda: self.problem is None)

        @app.get("/healthz")
        async def alive() -> Response:
            return PlainTextResponse("alive\n")

        @app.get("/readyz")
        async def ready() -> Response:
            return PlainTextResponse("the store is failing\n" if self.problem else "standby\n", 503)

        @app.get("/metrics")
        async def scrape() -> Response:
            return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

        @app.api_route("/{_:path}", methods=["GET", "POST", "PUT", "DELETE"])
        async def point(request: Request) -> Response:
            if self.active and self.active.console != self._console:
                query = f"?{request.url.query}" if request.url.query else ""
                return RedirectResponse(f"{self.active.console}{request.url.path}{query}")
            # Nobody has logged in, so the database's name stays in the log.
            cause = "The database does not answer" if self.problem else "A takeover is under way"
            return JSONResponse({"detail": f"{cause}, so no coordinator is active here."}, 503)

        return app
