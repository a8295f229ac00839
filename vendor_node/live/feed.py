"""One running source: its outlet into the monitor, its health, and its restarts."""

import asyncio
import copy
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, tzinfo

from corrobit.errors import CorrobitError
from vendor_node.live.keeper import Keeper
from vendor_node.live.lasting import LastingMonitor
from vendor_node.live.status import SourceStatus
from vendor_node.observations import Reading
from vendor_node.sources.base import Source
from vendor_node.sources.roster import MAX_SERIES

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 10.0

_Delivery = Callable[[LastingMonitor, float], None]


class Feed:
    """A new feed is on trial: what it delivers is held back until `admit`.

    So a reload can try its sources, and leave no trace if one of them cannot start.
    """

    def __init__(self, name: str, source: Source, keeper: Keeper):
        self.name, self.source, self._keeper = name, source, keeper
        self.zone: tzinfo = UTC
        self.metrics: frozenset[str] = frozenset()
        self.former_names: list[str] = []
        """Of sources that have left the node's file, and whose devices this one now hears."""
        self.bookmark = copy.deepcopy(keeper.bookmarks.get(self.name, {}))
        self.problems: dict[str | None, str | None] = {}
        """Why each polled device, or the source itself under None, is down; None while it is up."""
        self.losses: Counter[str] = Counter()
        self.received = 0
        self.heard: set[str] = set()
        """Those of the `metrics` that have come."""
        self.works, self.started = asyncio.Event(), asyncio.Event()
        self._held: list[_Delivery] | None = []

    async def run(self) -> None:
        """Raises only if the source fails before it has shown that it works."""
        pause = _FIRST_PAUSE
        while True:
            began = time.monotonic()
            try:
                return await self.source.run(self)
            except Exception as error:
                if not self.works.is_set():
                    raise
                if not isinstance(error, CorrobitError | OSError):
                    log.exception("%s crashed", self.name)
                self.down(str(error) or type(error).__name__)
            pause = _FIRST_PAUSE if time.monotonic() - began > _LONGEST_PAUSE else pause
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def admit(self) -> None:
        """Tell a new monitor what was held back or, after that, what is up and what is down."""
        self._keeper.bookmarks[self.name] = self.bookmark
        self.bookmark["feeds"] = self.source.feeds
        held, self._held = self._held, None
        if held is None:
            for device in sorted(self.problems, key=lambda device: device is None):
                self._tell(device, self.problems[device])
        for delivery in held or ():
            self._deliver(delivery)

    def status(self) -> SourceStatus:
        problem = self.problems.get(None, "it is starting, or catching up")
        return {
            "name": self.name,
            "up": problem is None,
            "problem": problem,
            "received": self.received,
            "lost": dict(self.losses),
            "devices_down": {
                device: why for device, why in self.problems.items() if device and why
            },
        }

    def lines(self, block: bytes, sender: str | None = None) -> None:
        if block:
            self.received += block.count(b"\n") + (not block.endswith(b"\n"))
            self._deliver(lambda monitor, now: monitor.lines(self.name, block, now, sender))

    def old_lines(self, block: bytes, sender: str | None = None) -> None:
        if block:
            self.received += block.count(b"\n")
            self._deliver(lambda monitor, now: monitor.catch_up(self.name, block, now, sender))

    def readings(self, readings: Sequence[Reading]) -> None:
        if readings:
            self._count(readings)
            self._deliver(lambda monitor, now: monitor.readings(self.name, readings, now))

    def old_readings(self, readings: Sequence[Reading]) -> None:
        self._count(readings)
        self._deliver(lambda monitor, now: monitor.old_readings(self.name, readings, now))

    def up(self, device: str | None = None) -> None:
        self._become(device, None)

    def down(self, reason: str, device: str | None = None) -> None:
        self._become(device, reason)

    def lost(self, reason: str, count: int = 1) -> None:
        if count:
            if reason not in self.losses:
                log.warning("%s: input was lost: %s. `status` keeps the count.", self.name, reason)
            self.losses[reason] += count

    async def saved(self) -> None:
        await self._keeper.saved()

    def _count(self, readings: Sequence[Reading]) -> None:
        self.received += len(readings)
        if awaited := self.metrics - self.heard:
            self.heard |= awaited & {name.lower() for name in {it.metric for it in readings}}

    def _become(self, device: str | None, problem: str | None) -> None:
        known, before = device in self.problems, self.problems.get(device)
        if not known and len(self.problems) > MAX_SERIES:
            return self.lost("too many devices")
        self.problems[device] = problem
        if known and (before is None) == (problem is None):
            return None
        who = f"{self.name}: {device}" if device else self.name
        if problem is not None:
            log.warning("%s is down: %s. Its bits are unknown until it is back.", who, problem)
        elif known:
            log.info("%s is back", who)
        self.started.set()
        return self._tell(device, problem)

    def _tell(self, device: str | None, problem: str | None) -> None:
        def tell(monitor: LastingMonitor, now: float) -> None:
            for name in (self.name, *self.former_names):
                if problem is None:
                    monitor.up(name, self.source.feeds, now, device)
                else:
                    monitor.down(name, now, device)

        self._deliver(tell)

    def _deliver(self, delivery: _Delivery) -> None:
        if self._held is None:
            delivery(self._keeper.monitor, time.time())
            self._keeper.stir(self.name)
        else:
            self._held.append(delivery)
            self.works.set()
