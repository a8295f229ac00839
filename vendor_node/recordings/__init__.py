"""Playing recorded logs and tables of readings to a monitor, on their own time."""

import bisect
import heapq
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from operator import itemgetter
from pathlib import Path
from typing import Any

from corrobit.bits import Change
from vendor_node.monitor import Monitor
from vendor_node.observations import Reading
from vendor_node.recordings.logs import blocks, device_of

Event = tuple[Any, ...]
"""A hit or a reading. Both start with their time."""

_LINES, _READINGS = "logs", "readings"
_SORTED_AT_FIRST = 50_000
_SORTED_TOGETHER = 2048
_MAX_HELD = 50_000
_time = itemgetter(0)


def play(
    monitor: Monitor, logs: Sequence[Path], readings: Sequence[Path] = (), now: float | None = None
) -> Iterator[tuple[float, list[Change]]]:
    """Each moment at which changes leave, from the first line until every timer has fired.

    `now` is the present, which decides the year of a stamp that has none.
    """
    present = time.time() if now is None else now
    span = monitor.span
    span.start, span.end = inf, -inf  # Until a log shows some time.
    streams = [_in_order(_hits(monitor, path, present)) for path in logs]
    if readings:
        from vendor_node.recordings.readings import read_readings

        for path in readings:
            rows = read_readings(path, monitor.settings.zone, monitor.metrics)
            streams.append(iter(sorted(rows, key=_time)))
    events = streams[0] if len(streams) == 1 else heapq.merge(*streams, key=_time)
    first = list(itertools.islice(events, 1))
    moment = min([span.start, *map(_time, first)]) if first or span.start < inf else present
    monitor.up(_LINES, "lines", moment)
    monitor.up(_READINGS, "readings", moment)
    yield moment, monitor.take()
    together: list[Any] = []
    hit = monitor.hit
    for event in itertools.chain(first, events, [(inf,)]):
        at = event[0]
        if together and (at != together[0][0] or type(event) is not Reading):
            monitor.readings(_READINGS, together, moment)
            together = []
        while at > moment:
            if changes := monitor.take():
                yield moment, changes
            deadline = monitor.next_deadline
            if deadline is None or deadline >= at:
                moment = at
            else:
                monitor.advance(moment := max(deadline, moment))
        if type(event) is Reading:
            together.append(event)
        elif at != inf:
            if at < moment:
                monitor.counters.late_lines += 1
            hit(_LINES, event, moment)


def _hits(monitor: Monitor, path: Path, now: float) -> Iterator[Sequence[Event]]:
    """A block is read before its hits are played, so the span is always ahead of the timers."""
    scanner, device = monitor.scanner, device_of(path).encode()
    for block in blocks(path):
        edges = scanner.first_time(block, now, device), scanner.last_time(block, now, device)
        hits = scanner.scan(str(path), block, now, device, recorded=True)
        monitor.span.include([it for it in edges if it is not None] + [*map(_time, hits)])
        yield hits


def _in_order(batches: Iterable[Sequence[Event]]) -> Iterator[Event]:
    """Sort a short stream in full, and a long one that is nearly in order, in bounded memory.

    Events are held until most of a later batch has passed them. So a stamp that is far ahead waits
    for its own time, and cannot pull the clock past the lines that follow it.
    """
    held: list[Event] = []
    fresh: list[Event] = []
    enough = _SORTED_AT_FIRST
    for batch in batches:
        fresh += batch
        if len(fresh) < enough:
            continue
        fresh.sort(key=_time)
        held += fresh
        held.sort(key=_time)
        passed = bisect.bisect_left(held, fresh[len(fresh) // 4][0], key=_time)
        passed = max(passed, len(held) - _MAX_HELD)
        yield from held[:passed]
        held, fresh = held[passed:], []
        enough = max(_SORTED_TOGETHER, len(held) // 8)
    yield from sorted(held + fresh, key=_time)
