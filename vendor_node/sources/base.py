"""What every kind of source is, what it delivers to, and the limits that all of them keep."""

from abc import abstractmethod
from datetime import tzinfo
from typing import Any, ClassVar, Literal, Protocol

from corrobit.config import Model
from vendor_node.observations import Sink

MAX_LINE_BYTES = 64 * 2**10
MAX_CONNECTIONS = 1000
MAX_BODY_BYTES = 32 * 2**20


class Outlet(Sink, Protocol):
    """A sink, with what only a running node can offer."""

    zone: tzinfo
    """In which to read a time that names no zone."""

    bookmark: dict[str, Any]
    """JSON values that are saved together with all that was delivered, and outlive a restart."""

    def old_lines(self, block: bytes, sender: str | None = None) -> None:
        """Lines from before the node first started, for the alarms in them that still stand."""

    def lost(self, reason: str, count: int = 1) -> None:
        """Count input that was cut or dropped. `reason` is fixed text: it becomes a label."""


class Source(Model):
    """One item of `sources:`. Its first field is named after its kind and says where to read.

    A kind imports its library inside `run`, so that offline commands stay light.
    """

    feeds: ClassVar[Literal["lines", "readings"]]

    @property
    def name(self) -> str:
        kind = next(iter(type(self).model_fields))
        return f"{kind} {getattr(self, kind)}"

    @abstractmethod
    async def run(self, outlet: Outlet) -> None:
        """Deliver until cancelled, or until the input ends for good.

        The source has started once it first says `up` or `down`. An error before that stops the
        node; after it, the source is down and is run again.
        """
