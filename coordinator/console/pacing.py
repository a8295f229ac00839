"""Telling each browser when to look again, so that all of them together stay cheap."""

_SHARE = 0.04
_SOONEST, _LATEST = 1.0, 6.0


class Pacing:
    """Hands out turns so that refreshing takes a small share of the coordinator's time.

    Time spent waiting behind ingest counts too, so browsers hold back when the network is busy.
    """

    def __init__(self) -> None:
        self._free_at = 0.0

    def wait(self, began: float, now: float) -> float:
        """Seconds until the next turn of a browser whose page has just been drawn."""
        self._free_at = min(max(self._free_at, now) + (now - began) / _SHARE, now + _LATEST)
        return max(_SOONEST, self._free_at - now)
