"""The detectors' states as plain values, so that they outlive a restart or a reload."""

import dataclasses
import json
import logging
from collections.abc import Container, Iterable
from typing import Any

from vendor_node.monitor.evidence import Evidence
from vendor_node.monitor.tracks import Track, Tracker
from vendor_node.monitor.watches import Watch

FORMAT = 1

log = logging.getLogger(__name__)


def dump(tracks: Iterable[Track]) -> dict[str, Any]:
    """Of two tracks for one component, the later counts."""
    rows: dict[Watch[Any], dict[str, list[Any]]] = {}
    for track in tracks:
        rows.setdefault(track.watch, {})[track.place.key] = _row(track)
    # The tracks are text, because strict JSON has no infinity.
    detectors = {
        watch.name: {"is": _shape(watch), "tracks": json.dumps([*rows[watch].values()])}
        for watch in rows
    }
    return {"format": FORMAT, "detectors": detectors}


def restore(tracker: Tracker, saved: dict[str, Any], sources: Container[str], now: float) -> None:
    """A track stays unknown unless its source is one of `sources`, and live."""
    if saved.get("format") != FORMAT:
        log.warning("the saved state of the detectors has another format, so they start afresh")
        return
    for name, entry in saved["detectors"].items():
        watch = tracker.watches.get(name)
        if watch is None or entry["is"] != _shape(watch):
            continue
        for device, component, source, times, stale, fields, text in json.loads(entry["tracks"]):
            place = tracker.locate(device, component, None)
            if not (track := watch.tracks.get(place.key) or tracker.open(watch, place, source)):
                continue
            if source not in sources:
                tracker.blind.add((source, None))
            track.state = type(track.state)(*fields)
            track.seen, track.raised, track.lag = times
            track.level, track.stale = track.state.level, stale
            if text:
                track.note(track.raised, text)
            tracker.update(track, now)
    while tracker.timers.soonest <= now:
        tracker.fire(flush=False)


def _shape(watch: Watch[Any]) -> list[Any]:
    """A state outlives a change of bit, limit or pattern, but not of what it is the state of."""
    detector = watch.detector
    fields = [field.name for field in dataclasses.fields(detector.start())]
    reads = [len(detector.patterns())] if watch.of_lines else detector.inputs()
    return [type(detector).__name__, len(watch.bits), *fields, *reads]


def _row(track: Track) -> list[Any]:
    fields = [getattr(track.state, name) for name in track.state.__dataclass_fields__]
    times = track.seen, track.raised, track.lag
    text = Evidence.of(track.cause).text if track.level and track.cause else None
    component = f"{track.place.component}\n{track.place.instance}"
    return [track.place.device, component, track.source, times, track.stale, fields, text]
