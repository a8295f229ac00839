"""A log file that is followed as it grows, a gzip file that is read once, or standard input."""

import asyncio
import os
import sys
from contextlib import aclosing, suppress

from corrobit.config import RelativePath
from vendor_node.sources.base import Outlet
from vendor_node.sources.following import Place, follow
from vendor_node.sources.framing import Lines
from vendor_node.sources.history import BLOCK_BYTES, LogSource, Progress


class LogFile(LogSource):
    file: RelativePath
    catch_up: bool = True

    async def run(self, outlet: Outlet) -> None:
        if self.file.suffix.lower() == ".gz":
            await self.read_history(outlet, self.file)
            outlet.up()
        else:
            await self.read_history(outlet)
            await (self._pipe(outlet) if self.file.name == "-" else self._follow(outlet))

    async def _follow(self, outlet: Outlet) -> None:
        if "old" not in outlet.bookmark:
            self._first_start(outlet)
        device = self.device or self.file.name.partition(".")[0]
        progress = Progress(self.file)
        async with aclosing(follow(self.file, outlet)) as blocks:
            async for block in blocks:
                if block and outlet.bookmark["old"]:
                    outlet.old_lines(block.lines, device)
                    progress.show(block.offset)
                    continue
                outlet.bookmark["old"] = False
                outlet.up()
                if block:
                    outlet.lines(block.lines, device)

    def _first_start(self, outlet: Outlet) -> None:
        """What the file holds now is old: it is caught up on, or passed over."""
        old = self.file.is_file()
        if old and not self.catch_up:
            with self.file.open("rb") as file:
                outlet.bookmark["place"] = Place.at(file, file.seek(0, os.SEEK_END))
        outlet.bookmark["old"] = old and self.catch_up

    async def _pipe(self, outlet: Outlet) -> None:
        lines, descriptor = Lines(), sys.stdin.fileno()
        outlet.up()
        while True:
            await _readable(descriptor)
            if not (data := os.read(descriptor, BLOCK_BYTES)):
                break
            outlet.lines(lines.feed(data), self.device)
            outlet.lost("line too long", lines.take_cut())
        outlet.lines(lines.finish(), self.device)
        outlet.down("standard input has ended")


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    await asyncio.sleep(0)
    # A plain file cannot be waited for, and never needs to be.
    with suppress(PermissionError):
        loop.add_reader(descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(descriptor)
