"""A vendor's bits at each scope, joined from its components, and the changes that must leave.

Private detectors have bits here too, numbered above the vendor's own, and are masked off on the
way out.
"""

import heapq
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from corrobit.bits import Change, Value, numbers_in
from vendor_node.detectors.logic import judge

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
    __slots__ = (
        "doubters",
        "evidence",
        "fresh",
        "id",
        "listening",
        "measured",
        "ones",
        "raisers",
        "sent",
        "sent_ones",
        "sent_zeros",
        "unsure",
        "when",
    )

    def __init__(self, scope: str):
        self.id = scope
        self.listening = 0  # Log bits whose sources are live.
        self.measured = 0  # Bits that have had readings here.
        self.ones = 0
        self.unsure = 0
        self.raisers: dict[int, int] = {}  # How many components hold each bit at 1,
        self.doubters: dict[int, int] = {}  # and how many cannot tell.
        self.when: dict[int, float] = {}  # The event time of each 1.
        self.fresh: list[int] = []  # Bits raised or renewed since the last flush.
        self.sent_ones = 0
        self.sent_zeros = 0
        self.sent: dict[int, tuple[float, float]] = {}  # Each 1's event time, and when it left.
        self.evidence: deque[Any] = deque(maxlen=EVIDENCE_KEPT)

    def doubt(self, bits: Iterable[int], step: int) -> None:
        for bit in bits:
            count = self.doubters[bit] = self.doubters.get(bit, 0) + step
            self.unsure = self.unsure | 1 << bit if count else self.unsure & ~(1 << bit)


class Board:
    def __init__(self, scopes: Iterable[str], public: int, gates: Sequence[Wiring]):
        self.scopes = {scope: ScopeBits(scope) for scope in scopes}
        self.outbox: list[Change] = []
        self.renewals: list[tuple[float, str, int]] = []
        """A heap of the renewals that came too soon after the last."""
        self.touched: dict[ScopeBits, None] = {}
        self._waiting: set[tuple[str, int]] = set()
        self._public, self._gates = public, gates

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
            self.touched[scope] = None
            if new:
                bit = bits[new - 1]
                if count := scope.raisers.get(bit, 0):
                    scope.when[bit] = max(time, scope.when[bit])
                else:
                    scope.ones |= 1 << bit
                    scope.when[bit] = time
                scope.raisers[bit] = count + 1
                scope.fresh.append(bit)
            elif new is None:
                scope.doubt(bits, 1)
            if old:
                bit = bits[old - 1]
                if count := scope.raisers.pop(bit) - 1:
                    scope.raisers[bit] = count
                else:
                    scope.ones ^= 1 << bit
                    del scope.when[bit]
            elif old is None:
                scope.doubt(bits, -1)

    def flush(self, time: float, now: float) -> None:
        """Send what has changed. A 1 goes with its own event time, and all else with `time`."""
        for scope in self.touched:
            ones = scope.ones
            zeros = (scope.listening | scope.measured) & ~(scope.unsure | ones)
            if self._gates:
                ones, zeros = self._run_gates(scope, ones, zeros, time)
            ones &= self._public
            zeros &= self._public
            if zeros != scope.sent_zeros or ones != scope.sent_ones:
                if lost := (scope.sent_ones | scope.sent_zeros) & ~(ones | zeros):
                    self.outbox.append(Change(scope.id, lost, _UNKNOWN, time))
                if cleared := zeros & ~scope.sent_zeros:
                    self.outbox.append(_new(Change, (scope.id, cleared, _ZERO, time)))
                fallen = scope.sent_ones & ~ones
                while fallen:
                    bit = fallen.bit_length() - 1
                    del scope.sent[bit]
                    fallen ^= 1 << bit
                scope.sent_ones, scope.sent_zeros = ones, zeros
            if scope.fresh:
                self._send_ones(scope, now)
        self.touched.clear()

    def renew_next(self) -> None:
        now, name, bit = heapq.heappop(self.renewals)
        self._waiting.discard((name, bit))
        self.scopes[name].fresh.append(bit)
        self._send_ones(self.scopes[name], now)

    def snapshot(self, now: float) -> list[Change]:
        rows = []
        for scope in self.scopes.values():
            if scope.sent_zeros:
                rows.append(Change(scope.id, scope.sent_zeros, _ZERO, now))
            for bit, (time, _) in sorted(scope.sent.items(), key=lambda item: item[1]):
                rows.append(Change(scope.id, 1 << bit, _ONE, time))
        return rows

    def _send_ones(self, scope: ScopeBits, now: float) -> None:
        outbox, first = self.outbox, len(self.outbox)
        for bit in scope.fresh:
            mask = 1 << bit
            if not scope.sent_ones & mask:
                continue
            time = scope.when[bit]
            if last := scope.sent.get(bit):
                if time <= last[0]:
                    continue
                if now < last[1] + RENEW_EVERY:
                    if (scope.id, bit) not in self._waiting:
                        self._waiting.add((scope.id, bit))
                        heapq.heappush(self.renewals, (last[1] + RENEW_EVERY, scope.id, bit))
                    continue
            scope.sent[bit] = time, now
            if len(outbox) > first and outbox[-1].time == time:
                mask |= outbox.pop().bits
            outbox.append(_new(Change, (scope.id, mask, _ONE, time)))
        scope.fresh.clear()

    def _run_gates(self, scope: ScopeBits, ones: int, zeros: int, time: float) -> tuple[int, int]:
        """Gates come after their operands. A 1 is as recent as the latest operand that holds it."""
        for bit, all_of, any_of, none_of in self._gates:
            holds = judge(all_of, any_of, none_of, ones, zeros)
            if holds:
                times = [scope.when[operand] for operand in numbers_in((all_of | any_of) & ones)]
                if bit in scope.when or none_of:
                    times.append(scope.when.get(bit, time))
                scope.when[bit] = max(times)
                scope.fresh.append(bit)
                ones |= 1 << bit
            else:
                scope.when.pop(bit, None)
                zeros |= (holds is False) << bit
        return ones, zeros
