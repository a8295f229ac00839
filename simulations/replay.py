"""Recorded logs and readings, through each vendor's detectors and the coordinator's engine."""

import heapq
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path

from coordinator.engine import Summary, entries
from corrobit.bits import Change
from corrobit.pace import Pace
from corrobit.times import format_time
from simulations.folder import Folder
from simulations.world import World
from vendor_node.monitor import Monitor
from vendor_node.recordings import play

log = logging.getLogger(__name__)

Files = Mapping[str, Sequence[Path]]
"""By vendor."""

Moments = Iterator[tuple[float, list[Change]]]


def replay(
    folder: Folder,
    logs: Files,
    readings: Files,
    now: float | None = None,
    journal: Callable[[entries.Entry], None] | None = None,
) -> list[Summary]:
    """Every incident as it ended. `now` decides the year of a stamp that has none."""
    monitors = {vendor: Monitor(settings) for vendor, settings in folder.nodes.items()}
    streams = {
        vendor: play(monitor, logs.get(vendor, ()), readings.get(vendor, ()), now)
        for vendor, monitor in monitors.items()
    }
    # Every node is up from the earliest line of any log, so that its quiet bits are 0 throughout.
    openings = {vendor: next(stream) for vendor, stream in streams.items()}
    world = World(folder.federation, folder.namer)
    world.journal = journal
    start = min((moment for moment, _ in openings.values()), default=0)
    for vendor, (_, changes) in openings.items():
        world.send(vendor, changes, start)

    recorded = [_of(vendor, streams[vendor]) for vendor in streams if vendor in {*logs, *readings}]
    pace = Pace()
    for moment, vendor, changes in heapq.merge(*recorded, key=itemgetter(0)):
        world.send(vendor, changes, moment)
        if pace.is_due():
            log.info("replayed up to %s", format_time(round(moment)))
    world.advance()

    for vendor, monitor in monitors.items():
        monitor.counters.report(vendor)
        if monitor.counters.lines and not monitor.counters.matches:
            log.warning("%s: no detector matched any line. Are these its logs?", vendor)
    folder.warn_of(list(world.set_aside))
    return world.incidents()


def _of(vendor: str, moments: Moments) -> Iterator[tuple[float, str, list[Change]]]:
    return ((moment, vendor, changes) for moment, changes in moments)
