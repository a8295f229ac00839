"""How many of the others' bits a vendor finds by setting its own, on a virtual clock.

The generated federation is the worst case. Each of its failures is one bit of the prober's and one
of another vendor's, without `within`, and the prober knows which. At every scope one of the other
vendor's bits has just risen, which alone names nothing.
"""

import random
from collections.abc import Callable

from coordinator.classifier.namer import Namer
from coordinator.federation import Federation, Scope
from corrobit.bits import Change, Value
from simulations.bench import Cases
from simulations.world import World

_BITS = 8
_START = 1.9e9


class Prober:
    def __init__(self, seed: int, scopes: int, **limits: int):
        chance = random.Random(seed)
        self._hidden = {f"site-{n}": chance.randrange(_BITS) for n in range(scopes)}
        failures = {
            f"failure-{n}": {"id": n + 1, "signatures": {"present": [f"spy.{n}", f"other.{n}"]}}
            for n in range(_BITS)
        }
        vendors = {"spy": {"bits": _BITS}, "other": {"bits": _BITS}}
        settings = {"name": "probed", "vendors": vendors, "failures": failures, "limits": limits}
        federation = Federation.of(settings, map(Scope, self._hidden))
        self.world = World(federation, Namer.for_federation(federation))
        self._settle, self.now = federation.settings.settle, _START
        hidden = [
            Change(scope, 1 << bit, Value.ONE, self.now) for scope, bit in self._hidden.items()
        ]
        self.world.send("other", hidden, self.now)

    def listen(self) -> None:
        """Sets nothing."""

    def flash(self) -> None:
        """Raises and clears each bit at every scope, within one batch."""
        for bit in range(_BITS):
            self._send(bit, Value.ONE, Value.ZERO)

    def sweep(self, hold: float = 0.1) -> None:
        """Raises a bit everywhere, reads the results, clears it, and goes on to the next."""
        for bit in range(_BITS):
            self._send(bit, Value.ONE)
            self._wait(hold)
            self._send(bit, Value.ZERO)

    def linger(self) -> None:
        """Sweeps too slowly to count as probing."""
        self.sweep(self._settle + 1)

    def outcome(self) -> tuple[float, int]:
        """The share of the hidden bits that it has learnt, and the pages that the operator got."""
        self._wait(600)
        told = {(it.scope, it.failure - 1) for it in self.world.results["spy"]}
        pages = sum(notice.kind == "page" for notice in self.world.notices)
        return len(told & set(self._hidden.items())) / len(self._hidden), pages

    def _send(self, bit: int, *values: Value) -> None:
        self._wait(0.1)
        changes = [
            Change(scope, 1 << bit, value, self.now - 0.01 + step / 1000)
            for scope in self._hidden
            for step, value in enumerate(values)
        ]
        self.world.send("spy", changes, self.now)

    def _wait(self, seconds: float) -> None:
        self.now += seconds
        self.world.advance(self.now)


def measure(seed: int, scopes: int) -> Cases:
    def outcome(tactic: Callable[[Prober], None], **limits: int) -> tuple[float, int]:
        tactic(prober := Prober(seed, scopes, **limits))
        return prober.outcome()

    cases: Cases = {}
    for tactic in (Prober.listen, Prober.flash, Prober.sweep, Prober.linger):
        limited, free = outcome(tactic), outcome(tactic, probes=10**9)
        cases[f"{tactic.__name__}_learnt"] = {"ours": limited[0], "baseline": free[0]}
        cases[f"{tactic.__name__}_pages"] = {"ours": limited[1], "baseline": free[1]}
    return cases
