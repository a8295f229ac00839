"""Scopes with unexplained bits, waiting to become unknown patterns."""

import math
from collections import deque

from coordinator.engine.join import ScopeBits


class Ripening:
    """Nearly every scope leaves early, so leaving costs only `scope.ripens = None`."""

    def __init__(self) -> None:
        self._queue: deque[tuple[float, list[ScopeBits]]] = deque()

    def add(self, scope: ScopeBits, due: float) -> None:
        """No `due` may be earlier than one before it."""
        if not self._queue or self._queue[-1][0] != due:
            self._queue.append((due, []))
        scope.ripens, scopes = self._queue[-1]
        scopes.append(scope)

    @property
    def next_due(self) -> float:
        while self._queue:
            due, scopes = self._queue[0]
            while scopes:
                if scopes[-1].ripens == due:
                    return due
                scopes.pop()
            self._queue.popleft()
        return math.inf

    def take(self, now: float) -> list[ScopeBits]:
        """Those that are due by now, in the order of their ids."""
        ripe = []
        while self._queue and self._queue[0][0] <= now:
            due, scopes = self._queue.popleft()
            for scope in scopes:
                if scope.ripens == due:
                    scope.ripens = None
                    ripe.append(scope)
        return sorted(ripe, key=lambda it: it.id)
