"""`federation.yaml` as it is written. Checks that span sections are in `model`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from coordinator.classifier.settings import ClassifierSettings, Noise, Rate
from coordinator.delivery.settings import DeliverySettings
from coordinator.federation.failures import Severity
from coordinator.federation.limits import Limits
from coordinator.priority.settings import PrioritySettings
from corrobit.address import Address
from corrobit.bits import MAX_VENDOR_BITS
from corrobit.config import AnyCase, Duration, Model, OneOrMore, RelativePath

MAX_FAILURE_ID = 65_535
AWAITED = "awaited"
_RESERVED = ("all", "involved", "authority", "coordinator", "operator", "federation")


def _vendor_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,62}", name) or name in _RESERVED:
        raise ValueError(
            f'"{name}" cannot name a vendor. Use letters, digits, - and _, '
            f"and none of: {', '.join(_RESERVED)}."
        )
    return name


def _postgres_url(url: str) -> str:
    if not re.fullmatch(r"postgres(ql)?://[^/\s]*/[^/\s?]+(\?\S*)?", url):
        raise ValueError("is no PostgreSQL URL. Write it like postgresql://user@host:5432/name.")
    return url


def _names(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


VendorName = Annotated[str, AnyCase, AfterValidator(_vendor_name)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Endpoint = Annotated[str, AfterValidator(lambda text: str(Address.parse(text)))]


class VendorEntry(Model):
    bits: int = Field(ge=1, le=MAX_VENDOR_BITS)
    revisions: dict[NonNegativeInt, NonNegativeInt] = Field(default_factory=dict)
    """By bit: the revision of its meaning that the operator has accepted. 0 if left out."""
    limits: Limits = Field(default_factory=Limits)


class SignatureEntry(Model):
    present: Names = Field(min_length=1)
    absent: Names = ()
    within: Duration | None = None
    ordered: bool = False
    lesson: int | None = Field(default=None, ge=1)
    """Which lesson taught it, if it was not written by hand."""


class RatesEntry(Model):
    """By bit, where its noise differs from `noise`. `corrobit calibrate` writes these."""

    lost: dict[str, Rate] = Field(default_factory=dict)
    stray: dict[str, Rate] = Field(default_factory=dict)


class FailureEntry(Model):
    id: int = Field(ge=1, le=MAX_FAILURE_ID)
    signatures: Annotated[tuple[SignatureEntry, ...], OneOrMore] = Field(min_length=1)
    kind: Annotated[str | None, AnyCase] = None
    severity: Annotated[Severity | None, AnyCase] = None
    explained_by: Names = ()
    warns_of: Names = ()
    page: bool = True
    audience: Names | None = None
    runbook: str | None = None
    rates: RatesEntry | None = None

    @property
    def is_awaited(self) -> bool:
        """Whether it has only an id so far. Fragments or tickets will give it its bits."""
        return [bit.lower() for it in self.signatures for bit in it.present] == [AWAITED]


class FederationFile(Model):
    name: str = Field(min_length=1, max_length=128)
    vendors: dict[VendorName, VendorEntry] = Field(min_length=1)
    scopes: Annotated[tuple[str, ...], OneOrMore] | None = None
    """The path of a CSV file, or a list of ids."""
    failures: dict[str, FailureEntry] = Field(min_length=1)
    audience: Names = ("all",)
    lessons: int = Field(default=0, ge=0)
    """How many lessons this file has seen. It tells an old copy from a deliberate deletion."""

    classifier: ClassifierSettings = Field(default_factory=ClassifierSettings)
    noise: Noise = Field(default_factory=Noise)
    rates: RatesEntry | None = None
    priorities: PrioritySettings = Field(default_factory=PrioritySettings)
    areas: Annotated[Literal["auto", "coordinates", "hops", "history", "none"], AnyCase] = "auto"
    """What makes scopes near each other, for area events."""

    settle: Duration = 10
    flap: Duration = 300
    recovery: Duration = 120
    skew: Duration = 2
    warning_horizon: Duration = 7 * 86400
    silent_after: Duration = Field(default=30, ge=0.3)
    retention: Duration = Field(default=90 * 86400, ge=1)
    limits: Limits = Field(default_factory=Limits)

    listen: Endpoint = "localhost:7443"
    http: Endpoint | None = None
    tls: RelativePath = Path("certs")
    certificate_lifetime: Duration = Field(default=90 * 86400, ge=3, le=3650 * 86400)
    state: RelativePath = Path("state")
    database: Annotated[str, AfterValidator(_postgres_url)] | None = None
    delivery: DeliverySettings = Field(default_factory=DeliverySettings)

    @model_validator(mode="after")
    def _inherit_limits(self) -> Self:
        for name, vendor in self.vendors.items():
            limits = self.limits.model_copy(update=vendor.limits.model_dump(exclude_unset=True))
            self.vendors[name] = vendor.model_copy(update={"limits": limits})
        return self
