"""Waiting for what is added to a file or to standard input, and keeping the bookmark."""

import asyncio
import math
import os
import select
import sys
import time
from collections.abc import AsyncGenerator
from contextlib import closing, suppress
from pathlib import Path

from corrobit.errors import InputError
from vendor_node.recordings.logs import BLOCK_BYTES
from vendor_node.sources.base import Outlet
from vendor_node.sources.follower import Block, Follower, Place
from vendor_node.sources.framing import Lines
from vendor_node.sources.history import Progress
from vendor_node.tasks import doze

_POLL = 0.02
_QUIET_PIPE = 0.5
# Rotation takes a file away for a moment, which is not yet a dead source.
_MISSING_FOR = 5.0


def follow(path: Path, outlet: Outlet) -> AsyncGenerator[Block | None]:
    """Each new block of a file or of `-`, and None whenever all has been read.

    It says when the input is lost. The bookmark moves as a block is given out: deliver the block
    before awaiting anything.
    """
    if not path.parent.is_dir():
        raise InputError("is in a folder that does not exist. Check the path.", path)
    return _piped(outlet) if path.name == "-" else _followed(path, outlet)


def pass_over(path: Path, outlet: Outlet) -> None:
    """At a first start, leave what the file holds unread."""
    if "old" not in outlet.bookmark and path.is_file():
        with path.open("rb") as file:
            outlet.bookmark.update(old=False, place=Place.at(file, file.seek(0, os.SEEK_END)))


async def _followed(path: Path, outlet: Outlet) -> AsyncGenerator[Block | None]:
    bookmark, progress, last_seen = outlet.bookmark, Progress(path), -math.inf
    saved = bookmark.get("place")
    bookmark.setdefault("old", True)
    with closing(Follower(path, saved and Place(*saved))) as follower:
        while True:
            try:
                for block in follower.blocks():
                    bookmark["place"], last_seen = follower.place, time.monotonic()
                    outlet.lost("line too long", follower.lines.take_cut())
                    yield block._replace(old=bookmark["old"])
                    if bookmark["old"]:
                        progress.show(block.offset)
                    await asyncio.sleep(0)
            except FileNotFoundError:
                bookmark["old"] = False
                if time.monotonic() - last_seen >= _MISSING_FOR:
                    outlet.down("the file does not exist")
            else:
                bookmark.update(old=False, place=follower.place)
                last_seen = time.monotonic()
                yield None
            await asyncio.sleep(_POLL)


async def _piped(outlet: Outlet) -> AsyncGenerator[Block | None]:
    lines, offset, descriptor = Lines(), 0, sys.stdin.fileno()
    yield None
    while True:
        if not await _readable(descriptor):
            yield None
        elif data := os.read(descriptor, BLOCK_BYTES):
            yield Block(block := lines.feed(data), offset)
            offset += len(block)
            outlet.lost("line too long", lines.take_cut())
        else:
            break
    yield Block(lines.finish(), offset)
    outlet.down("standard input has ended")


async def _readable(descriptor: int) -> bool:
    """Whether a read would not block, after waiting a moment for that."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    await asyncio.sleep(0)
    # A plain file cannot be waited for, and never needs to be.
    with suppress(PermissionError):
        loop.add_reader(descriptor, ready.set)
        try:
            await doze(ready, _QUIET_PIPE)
        finally:
            loop.remove_reader(descriptor)
    return bool(select.select([descriptor], [], [], 0)[0])
