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
from vendor_node.sources.roster import Roster, Series

MAX_TARGETS = 1000


class Poller(Source):
    feeds = "readings"

    every: Annotated[Duration, Field(ge=0.05)] = 30
    timeout: Annotated[Duration, Field(gt=0)] = 10
    misses: Annotated[int, Field(ge=1)] = 2

    async def keep_polling(
        self,
        outlet: Outlet,
        target: str,
        device: str,
        poll: Callable[[], Awaitable[Sequence[Reading]]],
    ) -> None:
        """Poll one target for ever. `poll` raises UnavailableError when it gets no good answer."""
        roster, missed = Roster(outlet, target), self.misses
        down: set[str] = set()
        while True:
            due = time.monotonic() + self.every
            try:
                async with asyncio.timeout(self.timeout):
                    readings = await poll()
            except (UnavailableError, TimeoutError) as error:
                missed += 1
                if missed >= self.misses:
                    for name in (down := roster.devices or {device}):
                        outlet.down(str(error) or f"no answer in {self.timeout:g} s", name)
            else:
                now = time.time()
                fresh = roster.admit(_one_each(readings, outlet), now)
                outlet.readings([*fresh, *roster.lapsed(now)])
                # After the readings, or a device that is back would show its old values first.
                for name in roster.devices | down:
                    outlet.up(name)
                missed, down = 0, set()
            await asyncio.sleep(due - time.monotonic())


def _one_each(readings: Sequence[Reading], outlet: Outlet) -> list[Reading]:
    """A series that two values claim has none."""
    latest: dict[Series, Reading] = {}
    for reading in readings:
        if (series := reading[1:4]) in latest:
            outlet.lost("two series for one component")
            reading = reading._replace(value=math.nan)
        latest[series] = reading
    return list(latest.values())
