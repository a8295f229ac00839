"""From a snapshot of the running network to its area events."""

from collections.abc import Iterable

import numpy as np

from coordinator.federation import Scopes
from coordinator.inference.areas import describe, infer
from coordinator.inference.evidence import Seen, Snapshot
from coordinator.inference.likelihood import Assumed
from coordinator.inference.nearness import Nearness, episodes, nearness_by, usual_basis
from coordinator.inference.views import FEWEST_REPORTS, Area
from corrobit.errors import InputError

_SAME_EVENT_GAP = 3600


class Watch:
    """For one version of the scopes. It repeats its last answer while the evidence is the same."""

    def __init__(self, scopes: Scopes, basis: str, past: Iterable[tuple[str, float]]):
        basis = usual_basis(scopes) if basis == "auto" else basis
        self.learns = basis == "history"
        self._nearness: Nearness | None
        try:
            self._nearness = nearness_by(basis, scopes, past)
        except InputError:
            self._nearness = None  # Nothing says which scopes are near each other.
        self._last: tuple[bytes, list[Area]] = b"", []

    def areas(self, snapshot: Snapshot) -> list[Area]:
        if not (nearness := self._nearness):
            return []
        # A failure that is alone in time is part of no event, however near it lies.
        bursts = episodes(np.array(list(snapshot.failed.values())), _SAME_EVENT_GAP)
        together = (np.bincount(bursts)[bursts] >= FEWEST_REPORTS).tolist()
        states = snapshot.others | {
            id: Seen.FAILED if counts else Seen.EXCUSED
            for id, counts in zip(snapshot.failed, together, strict=True)
        }
        seen = np.array([states.get(id, Seen.UNWATCHED) for id in nearness.ids], np.int8)
        if seen.tobytes() != self._last[0]:
            self._last = seen.tobytes(), describe(infer(nearness, seen, Assumed()), nearness, seen)
        return self._last[1]
