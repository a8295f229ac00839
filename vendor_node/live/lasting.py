"""A monitor whose state is saved a slice at a time, so that a save costs only what has moved.

Saving every track with each change would stall a busy node until its sockets overflow. So a slice
holds the tracks that have moved, and later slices override earlier ones. Each also holds a few
that have not: once this sweep has been round all tracks, the slices from before it can go.
"""

import json
from concurrent.futures import Executor
from sqlite3 import Connection
from typing import TYPE_CHECKING

from vendor_node.monitor import Monitor, saving
from vendor_node.monitor.tracks import Track
from vendor_node.settings import NodeSettings

if TYPE_CHECKING:
    from vendor_node.supervision.desk import Desk

_SLICE_TRACKS = 2000


class LastingMonitor(Monitor):
    def __init__(self, settings: NodeSettings, executor: Executor | None):
        super().__init__(settings, executor=executor)
        self._moved: dict[Track, None] = {}
        self._tracker.moved = self._moved
        self._unswept: list[Track] = []
        self._sweep_began = 0
        self.desk: Desk | None = None
        if self.attendants:
            from vendor_node.supervision import desk

            self.desk = desk.Desk(self.attendants)

    @property
    def has_moved(self) -> bool:
        return bool(self._moved)

    def follows(self, detector: str) -> bool:
        """Whether a detector has the state of any component."""
        return bool(self._tracker.watches[detector].tracks)

    def load(self, db: Connection, now: float) -> None:
        """Take up what was saved. All of it has then moved, so the next save replaces it."""
        if self.desk:
            self.desk.load(db)
        for number, state in db.execute("SELECT number, state FROM slices ORDER BY number"):
            self.restore(json.loads(state), now)
            self._sweep_began = number

    def save(self, db: Connection) -> None:
        if self.desk:
            self.desk.save(db)
        tracks = list(self._moved)
        self._moved.clear()
        rest = max(len(self._unswept) - (len(tracks) + 1) // 2, 0)
        tracks += [it for it in self._unswept[rest:] if it.watch.tracks.get(it.place.key) is it]
        del self._unswept[rest:]
        for start in range(0, len(tracks), _SLICE_TRACKS):
            state = json.dumps(saving.dump(tracks[start : start + _SLICE_TRACKS]))
            db.execute("INSERT INTO slices VALUES (NULL, ?)", (state,))
        if not self._unswept:
            db.execute("DELETE FROM slices WHERE number <= ?", (self._sweep_began,))
            self._sweep_began = db.execute("SELECT max(number) FROM slices").fetchone()[0] or 0
            self._unswept = list(self._tracker)
