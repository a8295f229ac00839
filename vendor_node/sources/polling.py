"""What the sources that ask devices for readings share: the beat, and noticing what went stale."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated

from pydantic import Field

from corrobit.config import Duration
from corrobit.errors import UnavailableError
from vendor_node.observations import Reading
from vendor_node.sources.base import Outlet, Source

MAX_TARGETS = 1000
MAX_SERIES = 100_000

Series = tuple[str, str, str]
"""A device, a component and a metric."""


class Poller(Source):
    feeds = "readings"

    every: Annotated[Duration, Field(ge=0.05)] = 30
    timeout: Annotated[Duration, Field(gt=0)] = 10
    misses: Annotated[int, Field(ge=1)] = 2

    async def keep_polling(
        self, outlet: Outlet, device: str, poll: Callable[[], Awaitable[Sequence[Reading]]]
    ) -> None:
        """Poll one target for ever. `poll` raises UnavailableError when it gets no good answer."""
        missed = self.misses
        series: set[Series] = set()
        while True:
            due = time.monotonic() + self.every
            try:
                async with asyncio.timeout(self.timeout):
                    readings = await poll()
            except (UnavailableError, TimeoutError) as error:
                missed += 1
                if missed >= self.misses:
                    for name in {device for device, _, _ in series} or {device}:
                        outlet.down(str(error) or f"no answer in {self.timeout:g} s", name)
            else:
                missed = 0
                series = _deliver(outlet, readings, series)
            await asyncio.sleep(due - time.monotonic())


def _deliver(outlet: Outlet, readings: Sequence[Reading], before: set[Series]) -> set[Series]:
    """A series that is gone, or that two values claim, has no value."""
    now = time.time()
    latest: dict[Series, Reading] = {}
    for reading in readings[:MAX_SERIES]:
        series = reading[1:4]
        if series in latest:
            outlet.lost("two series for one component")
            reading = reading._replace(value=math.nan)
        latest[series] = reading
    outlet.lost("too many series", len(readings[MAX_SERIES:]))
    for device in {device for device, _, _ in latest}:
        outlet.up(device)
    gone = [Reading(now, *series, math.nan) for series in before - latest.keys()]
    outlet.readings([*latest.values(), *gone])
    return set(latest)
