"""Sources of log lines, which may catch up on older logs when the node first starts."""

import asyncio
import logging
from pathlib import Path
from typing import Annotated

from corrobit.config import OneOrMore, RelativePath
from corrobit.pace import Pace
from vendor_node.recordings.logs import blocks, device_of
from vendor_node.sources.base import Outlet, Source

log = logging.getLogger(__name__)

_PROGRESS_EVERY = 5.0


class LogSource(Source):
    feeds = "lines"

    device: str | None = None
    history: Annotated[tuple[RelativePath, ...], OneOrMore] = ()

    async def read_history(self, outlet: Outlet, *more: Path) -> None:
        """Read each old log once in the node's life, going on from where a restart broke in."""
        offsets = outlet.bookmark.setdefault("history", {})
        if offsets is None:
            return
        for number, path in enumerate((*self.history, *more)):
            name, offset, progress = f"{number} {path.name}", 0, Progress(path)
            for block in blocks(path):
                offset += len(block)
                if offset > offsets.get(name, 0):
                    outlet.old_lines(block, self.device or device_of(path))
                    offsets[name] = offset
                progress.show(offset)
                await asyncio.sleep(0)
        outlet.bookmark["history"] = None


class Progress:
    def __init__(self, path: Path):
        self._path, self._pace = path, Pace(_PROGRESS_EVERY)

    def show(self, offset: int) -> None:
        if self._pace.is_due():
            log.info("catching up on %s: %d MiB read", self._path, offset >> 20)
