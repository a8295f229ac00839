"""The generated load that both sides get."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

BATCH = 100
SIGNATURES = 10
BITS_PER_SIGNATURE = 3
FAILING_SHARE = 0.01


class Update(NamedTuple):
    scope: str
    bits: int
    raised: bool


Batches = Iterator[list[Update]]


@dataclass(frozen=True)
class Load:
    seed: int
    scopes: int = 10_000
    rounds: int = 100
    pages: int = 300

    @property
    def changes(self) -> int:
        return self.scopes * self.rounds

    def names(self) -> list[str]:
        return [f"site-{number}" for number in range(self.scopes)]

    def churn(self) -> Batches:
        """Every scope is raised in one round and cleared in the next, in a shuffled order.

        One scope in a hundred shows a whole signature. The others show one bit of one, drawn
        afresh each time, which the classifier has to judge and turn down.
        """
        chance, names = random.Random(self.seed), self.names()
        failing = {name: _signature(chance) for name in names if chance.random() < FAILING_SHARE}
        for _ in range(self.rounds // 2):
            chance.shuffle(names)
            width = SIGNATURES * BITS_PER_SIGNATURE
            bits = [failing.get(name) or 1 << chance.randrange(width) for name in names]
            for raised in (True, False):
                yield from _batched([Update(*it, raised) for it in zip(names, bits, strict=True)])

    def storm(self) -> Batches:
        chance = random.Random(self.seed)
        return _batched([Update(name, _signature(chance), True) for name in self.names()])


def _signature(chance: random.Random) -> int:
    return ((1 << BITS_PER_SIGNATURE) - 1) << BITS_PER_SIGNATURE * chance.randrange(SIGNATURES)


def _batched(updates: list[Update]) -> Batches:
    return (updates[start : start + BATCH] for start in range(0, len(updates), BATCH))
