"""A monitor whose state is saved a slice at a time, so that a save costs only what has moved.

Saving every track with each change would stall a busy node until its sockets overflow. So a slice
holds the tracks that have moved, and later slices override earlier ones. Each also holds a few
that have not: once this sweep has been round all tracks, the slices from before it can go.
"""

import copy
import dataclasses
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Executor
from sqlite3 import Connection
from typing import Any

from vendor_node import saving
from vendor_node.evidence import Evidence, evidence_at
from vendor_node.monitor import Monitor
from vendor_node.observations import Reading
from vendor_node.settings import NodeSettings
from vendor_node.tracks import Track
from vendor_node.watches import Watch

_SLICE_TRACKS = 2000


class LastingMonitor(Monitor):
    def __init__(self, settings: NodeSettings, executor: Executor | None):
        super().__init__(settings, executor=executor)
        self._moved: dict[Track, None] = {}
        self._unswept: list[Track] = []
        self._sweep_began = 0
        update, moved = self._tracker.update, self._moved

        def noting(track: Track, time: float, renewed: bool = False) -> None:
            moved[track] = None
            update(track, time, renewed)

        # Every change of a track's state ends in `update`.
        self._tracker.update = noting  # type: ignore[method-assign]

    @property
    def has_moved(self) -> bool:
        return bool(self._moved)

    def load(self, db: Connection, now: float) -> None:
        """Take up what was saved. All of it has then moved, so the next save replaces it."""
        for number, state in db.execute("SELECT number, state FROM slices ORDER BY number"):
            self.restore(json.loads(state), now)
            self._sweep_began = number

    def save(self, db: Connection) -> None:
        tracks = list(self._moved)
        self._moved.clear()
        rest = max(len(self._unswept) - (len(tracks) + 1) // 2, 0)
        tracks += [it for it in self._unswept[rest:] if it.watch.tracks.get(it.place.key) is it]
        del self._unswept[rest:]
        for start in range(0, len(tracks), _SLICE_TRACKS):
            state = json.dumps(self._dump(tracks[start : start + _SLICE_TRACKS]))
            db.execute("INSERT INTO slices VALUES (NULL, ?)", (state,))
        if not self._unswept:
            db.execute("DELETE FROM slices WHERE number <= ?", (self._sweep_began,))
            self._sweep_began = db.execute("SELECT max(number) FROM slices").fetchone()[0] or 0
            self._unswept = list(self._tracker)

    def old_readings(self, source: str, readings: Sequence[Reading], now: float) -> None:
        """As `catch_up` is for lines: what still stands comes out once the source is `up`."""
        self.down(source, now)
        self._readings.take(source, readings, now)

    def evidence_by_scope(self, scopes: Collection[str]) -> dict[str, list[Evidence]]:
        """As `evidence`, with one pass over the tracks for all scopes of a storm."""
        ours = [bits for name in scopes if (bits := self._board.scopes.get(name))]
        tracks: dict[object, list[Track]] = {bits: [] for bits in ours if bits.cells}
        for track in self._tracker if tracks else ():
            for bits in track.place.scopes:
                if bits in tracks:
                    tracks[bits].append(track)
        return {bits.id: evidence_at(bits, tracks.get(bits, ())) for bits in ours}

    def _dump(self, tracks: Iterable[Track]) -> dict[str, Any]:
        chosen: dict[Watch[Any], dict[str, Track]] = defaultdict(dict)
        for track in tracks:
            chosen[track.watch][track.place.key] = track
        part = copy.copy(self._tracker)
        part.watches = {it.name: dataclasses.replace(it, tracks=chosen[it]) for it in chosen}
        return saving.dump(part)
