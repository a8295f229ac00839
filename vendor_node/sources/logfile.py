"""A log file that is followed as it grows, a gzip file that is read once, or standard input."""

from contextlib import aclosing
from pathlib import Path

from corrobit.config import RelativePath
from vendor_node.recordings.logs import device_of
from vendor_node.sources.base import Outlet
from vendor_node.sources.following import follow, pass_over
from vendor_node.sources.history import LogSource


class LogFile(LogSource):
    file: RelativePath
    catch_up: bool = True

    async def run(self, outlet: Outlet) -> None:
        if self.file.suffix.lower() == ".gz":
            await self.read_history(outlet, self.file)
            outlet.up()
            return
        await self.read_history(outlet)
        if not self.catch_up:
            pass_over(self.file, outlet)
        device = self.device or device_of(Path(self.file.name))
        async with aclosing(follow(self.file, outlet)) as blocks:
            async for block in blocks:
                if block and block.old:
                    outlet.old_lines(block.lines, device)
                    continue
                outlet.up()
                if block:
                    outlet.lines(block.lines, device)
