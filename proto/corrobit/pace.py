"""How often long work says how far it has come."""

import time

_SECONDS = 2


class Pace:
    """Short work says nothing."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def is_due(self) -> bool:
        if due := (now := time.monotonic()) - self._last > _SECONDS:
            self._last = now
        return due
