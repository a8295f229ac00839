"""The `delivery` section of `federation.yaml`."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, HttpUrl, model_validator

from corrobit.config import Duration, Model, OneOrMore, RelativePath


def _with_scheme(url: Any) -> Any:
    if isinstance(url, str) and "://" not in url:
        raise ValueError("is not a whole URL. Start it with http:// or https://.")
    return url


class ReceiverEntry(Model):
    url: Annotated[HttpUrl, BeforeValidator(_with_scheme)]


class AlertmanagerEntry(ReceiverEntry):
    name: str = "alertmanager-1"
    """Its queue in the outbox."""
    watchdog: Duration = Field(default=60, ge=1)
    """How long the coordinator may be away before Alertmanager says so."""


class WebhookEntry(ReceiverEntry):
    name: str = "webhook-1"
    """Its queue in the outbox."""
    secret_file: RelativePath


class DeliverySettings(Model):
    alertmanager: Annotated[tuple[AlertmanagerEntry, ...], OneOrMore] = ()
    webhooks: Annotated[tuple[WebhookEntry, ...], OneOrMore] = ()
    link: str | None = None
    """Where a page points, if not to the console. `{id}` and `{scope}` stand for the incident's."""

    @model_validator(mode="after")
    def _tell_apart(self) -> Self:
        """With queues numbered by place, removing a receiver would strand the next one's pages."""
        names = Counter([it.name for it in self.alertmanager] + [it.name for it in self.webhooks])
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f'two receivers go by "{twice[0]}". Give each its own `name:`.')
        return self
