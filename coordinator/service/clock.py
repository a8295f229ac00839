"""The coordinator's time."""

import time


class Clock:
    """The wall clock, except that it never steps back or stands still: timers depend on that."""

    def __init__(self, not_before: float = 0):
        self._offset = not_before - time.monotonic()

    def __call__(self) -> float:
        steady = time.monotonic()
        self._offset = max(self._offset, time.time() - steady)
        return steady + self._offset
