"""Alertmanager's webhook. Each alert is written as a line: `firing alertname=LinkDown ...`."""

import hmac
from typing import Annotated, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from corrobit.config import FieldError, RelativePath, explain
from vendor_node.sources import listening
from vendor_node.sources.base import MAX_BODY_BYTES, Outlet, Source
from vendor_node.sources.events import event_line
from vendor_node.sources.listening import Endpoint, written_as
from vendor_node.tasks import forever


class _Alert(BaseModel):
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    starts: AwareDatetime = Field(alias="startsAt")
    ends: AwareDatetime | None = Field(None, alias="endsAt")

    def line(self) -> bytes:
        when = self.ends if self.status == "resolved" and self.ends else self.starts
        labels = sorted(self.labels.items(), key=lambda label: (label[0] != "alertname", label))
        return event_line(max(when.timestamp(), 0), "alertmanager", self.status, labels)


class _Notification(BaseModel):
    alerts: list[_Alert]
    truncated: int = Field(0, alias="truncatedAlerts", ge=0)


class Alertmanager(Source):
    feeds = "lines"

    alertmanager: Annotated[Endpoint, written_as("http", "https", port=9095)]
    device_label: str = "instance"
    token: SecretStr | None = None
    certificate: RelativePath | None = None
    key: RelativePath | None = None

    @model_validator(mode="after")
    def _is_guarded(self) -> Self:
        if not self.token and not self.alertmanager.address.is_loopback:
            raise FieldError("is open to the network. Add a `token:`.", "alertmanager")
        if (self.alertmanager.scheme == "https") != bool(self.certificate):
            message = "takes `certificate:` and `key:` with https://, and only with it."
            raise FieldError(message, "alertmanager")
        return self

    async def run(self, outlet: Outlet) -> None:
        from aiohttp import web

        async def receive(request: web.Request) -> web.Response:
            if not self._admits(request.headers.get("Authorization", "")):
                outlet.lost("wrong token")
                raise web.HTTPUnauthorized(text="Send the node's token as a bearer token.\n")
            try:
                notification = _Notification.model_validate_json(await request.read())
            except ValidationError as error:
                outlet.lost("not a notification")
                raise web.HTTPBadRequest(text=f"{explain(error)[1]}\n") from None
            outlet.lost("truncated by Alertmanager", notification.truncated)
            # Two alerts may drive one bit, so the one that still fires has the last word.
            for alert in sorted(notification.alerts, key=lambda alert: alert.status == "firing"):
                outlet.lines(alert.line(), _host(alert.labels.get(self.device_label)))
            # Alertmanager tries again until it is answered, so a crash before this loses nothing.
            await outlet.saved()
            return web.Response()

        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_post("/{path:.*}", receive)
        tls = listening.server_context(self.certificate, self.key) if self.certificate else None
        server = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        with listening.bind(self.alertmanager) as listener:
            await server.setup()
            try:
                await web.SockSite(server, listener, ssl_context=tls).start()
                outlet.up()
                await forever()
            finally:
                await server.cleanup()

    def _admits(self, authorization: str) -> bool:
        if self.token is None:
            return True
        expected = f"Bearer {self.token.get_secret_value()}".encode()
        return hmac.compare_digest(authorization.encode(errors="replace"), expected)


def _host(instance: str | None) -> str | None:
    """Prometheus names a target by host and port, and an inventory by its host."""
    host, _, port = (instance or "").rpartition(":")
    has_port = port.isdigit() and host and (":" not in host or host.endswith("]"))
    return host.strip("[]") if has_port else instance
