"""Generated area events on a square grid, one unit apart."""

from collections.abc import Callable

import numpy as np

from coordinator.inference.evidence import Seen
from coordinator.inference.nearness import Coordinates, Floats, Numbers
from coordinator.inference.reference import Mask

Fall = Callable[[Floats], Floats]
"""F, from the distance as a share of the grid's diagonal."""

FALLS: dict[str, Fall] = {
    "slides": lambda d: 1 - d,
    "short": lambda d: (1 - d / 0.25).clip(0),
    "bell": lambda d: np.exp(-((d / 0.2) ** 2)),
    "disc": lambda d: 0.9 * (d < 0.2),
}


class Grid:
    def __init__(self, side: int):
        self.ids = [f"g{row}-{column}" for row in range(side) for column in range(side)]
        self.points = np.indices((side, side), float).reshape(2, -1).T.copy()
        self.diagonal = (side - 1) * 2**0.5
        self._x, self._y = (self.points.T / self.diagonal).astype(np.float32, order="C")

    def nearness(self) -> Coordinates:
        return Coordinates(self.ids, self.points)

    def away(self, seeds: Numbers) -> Floats:
        distances: Floats = np.sqrt(
            (self._x - self._x[seeds, None]) ** 2 + (self._y - self._y[seeds, None]) ** 2
        )
        return distances

    def strike(self, seeds: Numbers) -> Floats:
        return FALLS["slides"](self.away(seeds))

    def draw(self, random: np.random.Generator, gamma: float, fall: Fall) -> tuple[Mask, Mask]:
        """The scopes that failed, and those of them that were reported: at least one."""
        while True:
            chances = fall(self.away(random.integers(len(self.ids), size=1)))[0]
            failed = random.random(len(chances)) < chances
            if (reported := failed & (random.random(len(chances)) < gamma)).any():
                return failed, reported


def only_reports(reported: Mask) -> Numbers:
    return np.where(reported, Seen.FAILED, Seen.UNHEARD)


def f1(found: Numbers, failed: Mask) -> float:
    return float(2 * failed[found].sum() / (len(found) + failed.sum()))
