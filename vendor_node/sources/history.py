"""Sources of log lines, which may catch up on older logs when the node first starts."""

import asyncio
import gzip
import logging
import time
import zlib
from pathlib import Path
from typing import Annotated

from corrobit.config import OneOrMore, RelativePath
from corrobit.errors import InputError
from vendor_node.recordings.logs import device_of
from vendor_node.sources.base import Outlet, Source
from vendor_node.sources.framing import Lines

log = logging.getLogger(__name__)

BLOCK_BYTES = 2**20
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
        for path in (*self.history, *more):
            try:
                await self._catch_up(outlet, path, offsets)
            except (OSError, EOFError, zlib.error) as error:
                cause = getattr(error, "strerror", None) or error
                raise InputError(f"cannot be read: {cause}. Check the file.", path) from None
        outlet.bookmark["history"] = None

    async def _catch_up(self, outlet: Outlet, path: Path, offsets: dict[str, int]) -> None:
        lines, progress = Lines(), Progress(path)
        device = self.device or device_of(path)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            file.seek(offsets.get(path.name, 0))
            while data := file.read(BLOCK_BYTES):
                outlet.old_lines(lines.feed(data), device)
                offsets[path.name] = file.tell() - len(lines.held)
                progress.show(file.tell())
                await asyncio.sleep(0)
            outlet.old_lines(lines.finish(), device)
            offsets[path.name] = file.tell()


class Progress:
    def __init__(self, path: Path):
        self._path, self._shown = path, time.monotonic()

    def show(self, offset: int) -> None:
        if time.monotonic() - self._shown > _PROGRESS_EVERY:
            self._shown = time.monotonic()
            log.info("catching up on %s: %d MiB read", self._path, offset >> 20)
