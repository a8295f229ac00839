"""How often long work says how far it has come."""

import time


class Pace:
    """Short work says nothing."""

    def __init__(self, seconds: float = 2):
        self._seconds, self._last = seconds, time.monotonic()

    def is_due(self) -> bool:
        if due := (now := time.monotonic()) - self._last > self._seconds:
            self._last = now
        return due
