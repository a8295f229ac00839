"""The bits that the coordinator last heard were 1, so that a node can take back those it drops.

A bit that simply went unmentioned would turn unknown, and hold its incident open for ever.
"""

from collections.abc import Container, Sequence

from corrobit.bits import Change, Value, pack, unpack
from vendor_node.live.state import State


class Raised:
    """Writes into the state's open transaction."""

    def __init__(self, state: State):
        self._db = state.db
        self._bits = {scope: unpack(it) for scope, it in state.db.execute("SELECT * FROM raised")}

    def note(self, changes: Sequence[Change]) -> None:
        before: dict[str, int] = {}
        for scope, bits, value, _ in changes:
            if value is not Value.UNKNOWN:
                before.setdefault(scope, raised := self._bits.get(scope, 0))
                self._bits[scope] = raised | bits if value is Value.ONE else raised & ~bits
        moved = [
            (it, pack(self._bits[it])) for it, bits in before.items() if self._bits[it] != bits
        ]
        self._db.executemany("REPLACE INTO raised VALUES (?, ?)", moved)

    def withdrawals(self, scopes: Container[str], bits: int, now: float) -> list[Change]:
        """Zeros for what is raised outside the scopes and the bits that the node has now."""
        gone = {scope: it & ~bits if scope in scopes else it for scope, it in self._bits.items()}
        return [Change(scope, it, Value.ZERO, now) for scope, it in gone.items() if it]
