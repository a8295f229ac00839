"""A vendor's bits at each scope, joined from its components, and the changes that must leave.

A bit is 1 while any component holds it, else unknown while any cannot tell, else 0 if anything is
watching it. Private detectors have bits here too, numbered above the vendor's own, which never
reach the outbox.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from corrobit.bits import Change, Value, mask_of, numbers_in
from vendor_node.detectors.logic import judge
from vendor_node.monitor.timers import Timers

RENEW_EVERY = 1.0
EVIDENCE_KEPT = 16

_ONE, _ZERO, _UNKNOWN = Value.ONE, Value.ZERO, Value.UNKNOWN
_new = tuple.__new__  # Twice as fast as calling a NamedTuple.


class Wiring(NamedTuple):
    """An `all`, `any` or `not` detector: its own bit, and its operands as sets of bits."""

    bit: int
    all_of: int
    any_of: int
    none_of: int


class ScopeBits:
    __slots__ = ("cells", "evidence", "id", "watched")

    def __init__(self, scope: str):
        self.id = scope
        self.watched = 0
        """A bit with no cell is 0 if it is in here, and unknown if not. That much has been sent."""
        self.cells: dict[int, Cell] = {}
        self.evidence: deque[Any] = deque(maxlen=EVIDENCE_KEPT)


class Cell:
    """One bit at one scope, while some component holds it at 1 or cannot tell."""

    __slots__ = ("bit", "doubters", "left", "raisers", "scope", "sent", "sent_when", "when")

    def __init__(self, scope: ScopeBits, bit: int, sent: Value):
        self.scope, self.bit, self.sent = scope, bit, sent
        self.raisers = self.doubters = 0
        # The event time of a 1, that which was last sent, and when it left.
        self.when = self.sent_when = self.left = -inf


class Board:
    def __init__(self, scopes: Iterable[str], width: int, public: int, gates: Sequence[Wiring]):
        self.scopes = {scope: ScopeBits(scope) for scope in scopes}
        self.outbox: list[Change] = []
        self.renewals: Timers[Cell] = Timers()
        """Those that came too soon after the last."""
        self._waiting: set[Cell] = set()
        self._moved: list[Cell] = []
        self._regate: dict[ScopeBits, None] = {}
        self._masks = [1 << bit for bit in range(width)]
        self._public, self._first_private = public, public.bit_length()
        self._gates = gates
        self._operands = {bit for _, a, b, c in gates for bit in numbers_in(a | b | c)}

    def move(
        self,
        scopes: Sequence[ScopeBits],
        bits: Sequence[int],
        old: int | None,
        new: int | None,
        time: float,
    ) -> None:
        """One component's level goes from `old` to `new`. From a 1 to itself is a renewal."""
        for scope in scopes:
            if old:
                self._cell(scope, bits[old - 1]).raisers -= 1
            if new:
                cell = self._cell(scope, bits[new - 1])
                cell.raisers += 1
                if time > cell.when:
                    cell.when = time
            if old is None or new is None:
                for bit in bits:
                    self._cell(scope, bit).doubters += (new is None) - (old is None)

    def measure(self, scope: ScopeBits, bits: Sequence[int]) -> None:
        """From now on something watches these bits."""
        for bit in bits:
            self._cell(scope, bit)
            scope.watched |= self._masks[bit]

    def listen(self, scope: ScopeBits, bits: int, listening: bool, time: float) -> None:
        """The log sources of a scope, which watch all of `bits`, came or went."""
        if not (changed := bits & (~scope.watched if listening else scope.watched)):
            return
        scope.watched ^= changed
        self._moved += scope.cells.values()
        if plain := changed & self._public & ~mask_of(scope.cells):
            self.outbox.append(Change(scope.id, plain, _ZERO if listening else _UNKNOWN, time))
        if self._gates:
            self._regate[scope] = None

    def flush(self, time: float, now: float) -> None:
        """Send what has changed. A 1 goes with its own event time, and all else with `time`."""
        if self._regate:
            for scope in list(self._regate):
                self._run_gates(scope, time)
            self._regate.clear()
        outbox, first = self.outbox, len(self.outbox)
        for cell in self._moved:
            scope, bit = cell.scope, cell.bit
            mask = self._masks[bit]
            if cell.raisers:
                if cell.sent is _ONE and (cell.when <= cell.sent_when or self._too_soon(cell, now)):
                    continue
                value, at = _ONE, cell.when
                cell.sent_when, cell.left = at, now
            else:
                value, at = _UNKNOWN, time
                cell.when = -inf
                if not cell.doubters:
                    scope.cells.pop(bit, None)
                    if scope.watched & mask:
                        value = _ZERO
                if value is cell.sent:
                    continue
            cell.sent = value
            if bit < self._first_private:
                if len(outbox) > first and outbox[-1] == (scope.id, outbox[-1].bits, value, at):
                    mask |= outbox.pop().bits
                outbox.append(_new(Change, (scope.id, mask, value, at)))
        self._moved.clear()

    def renew(self) -> None:
        now = self.renewals.soonest
        for cell in self.renewals.pop():
            self._waiting.remove(cell)
            if cell.raisers:
                self._moved.append(cell)
        self.flush(now, now)

    def snapshot(self, now: float) -> list[Change]:
        rows = []
        for scope in self.scopes.values():
            if zeros := scope.watched & self._public & ~mask_of(scope.cells):
                rows.append(Change(scope.id, zeros, _ZERO, now))
            ones = [(it.sent_when, bit) for bit, it in scope.cells.items() if it.sent is _ONE]
            for time, bit in sorted(ones):
                if bit < self._first_private:
                    rows.append(Change(scope.id, 1 << bit, _ONE, time))
        return rows

    def _cell(self, scope: ScopeBits, bit: int) -> Cell:
        """A bit's cell, which the next flush will look at."""
        if not (cell := scope.cells.get(bit)):
            sent = _ZERO if scope.watched & self._masks[bit] else _UNKNOWN
            cell = scope.cells[bit] = Cell(scope, bit, sent)
        self._moved.append(cell)
        if bit in self._operands:
            self._regate[scope] = None
        return cell

    def _too_soon(self, cell: Cell, now: float) -> bool:
        """Whether a renewal must wait, in which case it is sent when it may be."""
        if now >= cell.left + RENEW_EVERY:
            return False
        if cell not in self._waiting:
            self._waiting.add(cell)
            self.renewals.add(cell.left + RENEW_EVERY, cell)
        return True

    def _run_gates(self, scope: ScopeBits, time: float) -> None:
        """Gates come after their operands. A 1 is as recent as the latest operand that holds it."""
        cells = scope.cells
        ones = mask_of(bit for bit, cell in cells.items() if cell.raisers)
        unsure = mask_of(bit for bit, cell in cells.items() if cell.doubters)
        for bit, all_of, any_of, none_of in self._gates:
            holds = judge(all_of, any_of, none_of, ones, scope.watched & ~(ones | unsure))
            cell, mask = self._cell(scope, bit), self._masks[bit]
            if holds:
                times = [cells[operand].when for operand in numbers_in((all_of | any_of) & ones)]
                if none_of and not cell.raisers:
                    times.append(time)
                cell.when = max([cell.when, *times])
            cell.raisers = int(bool(holds))
            ones = ones | mask if holds else ones & ~mask
            scope.watched = scope.watched & ~mask if holds is None else scope.watched | mask
