"""What one vendor may use of the coordinator, across all its nodes and calls."""

from coordinator.federation.limits import Limits

# All work is priced in changes, so that no kind of message is a cheaper way to flood.
MESSAGE_COST = 10
CALL_COST = 100
_BYTES_PER_CHANGE = 64
_BURST_SECONDS = 1


def cost_of(rows: int, size: int) -> int:
    return MESSAGE_COST + max(rows, size // _BYTES_PER_CHANGE)


class Allowance:
    """Work is done first and paid for by waiting, so a vendor over its rate is slowed, not cut."""

    def __init__(self, limits: Limits):
        self.limits = limits
        self.streams = self.refusals = 0
        self.slowed = 0.0
        """For how many seconds the vendor has been over its rate."""
        self._paid_until = 0.0

    def debt(self, now: float) -> float:
        """The seconds until the vendor is within its rate again."""
        return max(self._paid_until - now - _BURST_SECONDS, 0)

    def spend(self, cost: int, now: float) -> float:
        """Returns the debt after it."""
        before = self.debt(now)
        self._paid_until = max(self._paid_until, now) + cost / self.limits.rate
        self.slowed += (debt := self.debt(now)) - before
        return debt
