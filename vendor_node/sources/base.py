"""What every kind of source is, what it delivers to, and the limits that all of them keep."""

import inspect
from abc import abstractmethod
from collections.abc import Collection, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any, ClassVar, Protocol

from corrobit.config import Model
from vendor_node.observations import Product, Reading, Sink

MAX_CONNECTIONS = 4096
MAX_BODY_BYTES = 32 * 2**20


class Outlet(Sink, Protocol):
    """A sink, with what only a running node can offer."""

    zone: tzinfo
    """In which to read a time that names no zone."""

    metrics: frozenset[str]
    """Those that some detector reads, in lower case."""

    bookmark: dict[str, Any]
    """JSON values that are saved together with all that was delivered, and outlive a restart."""

    def old_lines(self, block: bytes, sender: str | None = None) -> None:
        """Lines from before the node first started, for the alarms in them that still stand."""

    def old_readings(self, readings: Sequence[Reading]) -> None:
        """Readings from before the node first started. Their bits come out at the next `up`."""

    def lost(self, reason: str, count: int = 1) -> None:
        """Count input that was cut or dropped. `reason` is fixed text: it becomes a label."""

    async def saved(self) -> None:
        """Wait until the effect of all that was delivered is on disk."""


class Source(Model):
    """One item of `sources:`. Its own first field is named after its kind and says where to read.

    A kind imports its library inside `run`, so that offline commands stay light.
    """

    feeds: ClassVar[Product]
    library: ClassVar[tuple[str, str] | None] = None
    """The module that it needs beyond a plain install, and the extra that brings that."""

    def name(self, folder: Path) -> str:
        """What saved state knows it by. It holds when the node file's `folder` is moved."""
        kind = next(iter(inspect.get_annotations(type(self))))
        where = getattr(self, kind)
        first, *others = where if type(where) is tuple else [where]  # An address is a named one.
        if isinstance(first, Path) and first.is_relative_to(folder):
            first = first.relative_to(folder)
        return f"{kind} {first}" + (f" and {len(others)} more" if others else "")

    def offers(self) -> Collection[str] | None:
        """The only metrics that it can give, where its settings name them."""
        return None

    @abstractmethod
    async def run(self, outlet: Outlet) -> None:
        """Deliver until cancelled, or until the input ends for good.

        The source has started once it first says `up` or `down`. An error before that stops the
        node; after it, the source is down and is run again.
        """
