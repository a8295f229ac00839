"""The `delivery` section of `federation.yaml`."""

from typing import Annotated

from pydantic import Field, HttpUrl

from corrobit.config import Duration, Model, OneOrMore, RelativePath


class ReceiverEntry(Model):
    url: HttpUrl
    name: str | None = None
    """Its queue in the outbox. By default its kind and place in the list, such as `webhook-1`."""


class AlertmanagerEntry(ReceiverEntry):
    watchdog: Duration = Field(default=60, ge=1)
    """How long the coordinator may be away before Alertmanager says so."""


class WebhookEntry(ReceiverEntry):
    secret_file: RelativePath


class DeliverySettings(Model):
    alertmanager: Annotated[tuple[AlertmanagerEntry, ...], OneOrMore] = ()
    webhooks: Annotated[tuple[WebhookEntry, ...], OneOrMore] = ()
    link: str | None = None
    """Where a page points, if not to the console. `{id}` and `{scope}` stand for the incident's."""
