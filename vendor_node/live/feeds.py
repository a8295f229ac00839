"""All of a node's running sources, and changing them over to those of another node file."""

import asyncio
from collections import defaultdict
from importlib.util import find_spec

from corrobit.errors import InputError
from vendor_node.detectors.base import ReadingDetector
from vendor_node.live.feed import Feed
from vendor_node.live.keeper import Keeper
from vendor_node.live.lasting import LastingMonitor
from vendor_node.live.status import Starved
from vendor_node.sources.base import Source
from vendor_node.tasks import race, stop


class Feeds:
    def __init__(self, keeper: Keeper):
        self._keeper = keeper
        self.running: dict[str, Feed] = {}
        self._tasks: dict[Feed, asyncio.Task[None]] = {}

    async def switch(self, monitor: LastingMonitor) -> None:
        """Run this monitor and the sources of its file. If one cannot start, nothing changes."""
        sources = _named(monitor)
        kept = {name: it for name, it in self.running.items() if it.source == sources.get(name)}
        leaving = [feed for name, feed in self.running.items() if name not in kept]
        await self._stop(leaving)
        coming = [Feed(name, it, self._keeper) for name, it in sources.items() if name not in kept]
        try:
            await self._try(coming, monitor)
        except BaseException:
            await self._stop(coming)
            for feed in leaving:
                self._tasks[feed] = asyncio.create_task(feed.run())
            raise
        feeds = kept | {feed.name: feed for feed in coming}
        self.running = {name: feeds[name] for name in sources}
        self._hand_down_former_names()
        self._keeper.adopt(monitor, {name: it.feeds for name, it in sources.items()})
        for feed in self.running.values():
            _prepare(feed, monitor)
            feed.admit()

    async def started(self) -> None:
        for feed in self.running.values():
            await feed.started.wait()

    async def stop(self) -> None:
        await self._stop(list(self._tasks))

    def starved(self) -> list[Starved]:
        """The detectors whose bits are unknown because a metric has never come."""
        monitor, settings = self._keeper.monitor, self._keeper.monitor.settings
        heard = {name for feed in self.running.values() for name in feed.heard}
        bits = defaultdict(list)
        for bit, owner in sorted(settings.bits().items()):
            for name in settings.behind(owner):
                bits[name].append(bit)
        return [
            {"detector": name, "bits": bits[name], "metric": metric}
            for name, it in settings.detectors.items()
            # After a restart, a saved state stands in for readings that have yet to come.
            if isinstance(it, ReadingDetector) and (it.inputs()[1:] or not monitor.follows(name))
            for metric in it.inputs()
            if metric.lower() not in heard
        ]

    async def _try(self, feeds: list[Feed], monitor: LastingMonitor) -> None:
        for feed in feeds:
            _prepare(feed, monitor)
            self._tasks[feed] = asyncio.create_task(feed.run())
        for feed in feeds:
            await race(asyncio.shield(self._tasks[feed]), feed.works.wait())

    async def _stop(self, feeds: list[Feed]) -> None:
        await stop([self._tasks.pop(feed) for feed in feeds])

    def _hand_down_former_names(self) -> None:
        """Otherwise, moving syslog to another port would leave each quiet device unknown."""
        former = [
            name
            for name, bookmark in self._keeper.bookmarks.items()
            if bookmark["feeds"] == "lines" and name not in self.running
        ]
        for feed in self.running.values():
            if feed.source.feeds == "lines":
                feed.former_names, former = former, []


def _named(monitor: LastingMonitor) -> dict[str, Source]:
    path = monitor.settings.path
    sources: dict[str, Source] = {}
    for source in monitor.settings.sources:
        name = stem = source.name(path.parent)
        if source in sources.values():
            raise InputError(f"lists the source `{name}` twice. Remove one.", path)
        if source.library and not find_spec(source.library[0]):
            module, extra = source.library
            raise InputError(
                f"the source `{name}` needs {module}. In a clone, run: pip install '.[{extra}]', "
                f"or for the node alone: pip install './packaging/node[{extra}]'",
                path,
            )
        # One device may be polled twice, for other things.
        if name in sources:
            name = f"{stem} ({1 + sum(other.startswith(stem) for other in sources)})"
        sources[name] = source
    return sources


def _prepare(feed: Feed, monitor: LastingMonitor) -> None:
    feed.zone, feed.metrics = monitor.settings.zone, frozenset(monitor.metrics)
