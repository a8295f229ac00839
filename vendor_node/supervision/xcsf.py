"""XCSF: rules that each fit a line inside a box, bred by a genetic algorithm.

After Butz and Wilson's algorithmic description of XCS, with Wilson's interval conditions and
computed prediction. A row of the population is a rule, and its `copies` are its numerosity.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vendor_node.supervision.scale import Floats

Rows = NDArray[np.intp]
Rules = NDArray[Any]

_NEW_FITNESS = 0.01
_INACCURATE, _STEEPNESS = 0.1, 5
_WEAK = 0.1


@dataclass(frozen=True)
class Parameters:
    """Lengths are in spreads of a reading. The usual symbols are on the right."""

    population: int = 400  # N
    reach: float = 4.0  # r0
    mutation_reach: float = 1.0  # m0
    wildcards: float = 0.5  # P#
    tolerance: float = 0.01  # epsilon0
    rate: float = 0.1  # beta
    correction: float = 0.5  # eta
    breed_every: int = 50  # theta GA
    crossover: float = 0.8  # chi
    mutation: float = 0.04  # mu
    mature: int = 20  # theta del and theta sub


class Xcsf:
    def __init__(self, readings: int, triggers: int, parameters: Parameters, seed: int = 0):
        """A ternary symbol is kept as the interval [0, 0], [1, 1] or, for "#", [0, 1]."""
        self._readings, self._is = readings, parameters
        self._random = np.random.default_rng(seed)
        self._time = 0
        scalars = ("error", "fitness", "experience", "copies", "niche", "bred")
        widths = {"low": readings + triggers, "high": readings + triggers, "weights": readings + 1}
        layout: list[Any] = [(name, float, (width,)) for name, width in widths.items()]
        layout += [(name, float) for name in scalars]
        # A row with no copies is free. Two are spare, for offspring ahead of deletion.
        self.rules: Rules = np.zeros(parameters.population + 2, layout)

    def match(self, situation: Floats) -> Rows:
        """A situation is the readings, then the triggers."""
        rules = self.rules
        inside = ((rules["low"] <= situation) & (situation <= rules["high"])).all(axis=1)
        return np.flatnonzero(inside & (rules["copies"] > 0))

    def mean(self, matched: Rows, values: Floats) -> float:
        """Of a value for each matching rule, weighted by fitness."""
        fitness = self.rules["fitness"][matched]
        return float(fitness @ values / fitness.sum())

    def predict(self, situation: Floats, matched: Rows) -> float:
        if not len(matched):
            return 0.0
        return self.mean(matched, self.rules["weights"][matched] @ self._inputs(situation))

    def update(self, situation: Floats, matched: Rows, target: float) -> None:
        self._time += 1
        if not len(matched):
            matched = self._cover(situation)
        rules, inputs = self.rules[matched], self._inputs(situation)
        copies = rules["copies"]
        rules["experience"] += 1
        rate = np.maximum(1 / rules["experience"], self._is.rate)
        misses = target - rules["weights"] @ inputs
        rules["weights"] += misses[:, None] * (inputs * (self._is.correction / (inputs @ inputs)))
        rules["error"] += rate * (np.abs(misses) - rules["error"])
        rules["niche"] += rate * (copies.sum() - rules["niche"])
        excess = np.maximum(rules["error"] / self._is.tolerance, 1)
        accuracy = np.where(excess > 1, _INACCURATE * excess**-_STEEPNESS, 1) * copies
        rules["fitness"] += self._is.rate * (accuracy / accuracy.sum() - rules["fitness"])
        self.rules[matched] = rules
        if self._time - rules["bred"] @ copies / copies.sum() > self._is.breed_every:
            self._breed(matched)

    def _inputs(self, situation: Floats) -> Floats:
        # The constant is about as large as the readings, or the offset would hardly learn.
        return np.concatenate([[3.0], situation[: self._readings]])

    def _cover(self, situation: Floats) -> Rows:
        self._trim(self._is.population - 1)
        rule, real = np.zeros(1, self.rules.dtype), self._readings
        low, high = situation.copy(), situation.copy()
        low[:real] -= self._random.uniform(0, self._is.reach, real)
        high[:real] += self._random.uniform(0, self._is.reach, real)
        wild = real + np.flatnonzero(self._random.random(len(low) - real) < self._is.wildcards)
        low[wild], high[wild] = 0, 1
        rule["low"], rule["high"], rule["fitness"] = low, high, _NEW_FITNESS
        rule["copies"], rule["niche"], rule["bred"] = 1, 1, self._time
        return np.array([self._insert(rule[0])])

    def _breed(self, matched: Rows) -> None:
        rules = self.rules
        rules["bred"][matched] = self._time
        parents = matched[[self._spin(rules["fitness"][matched]) for _ in range(2)]]
        children = rules[parents]
        children["fitness"] *= 0.1 / children["copies"]
        children["copies"], children["experience"] = 1, 0
        if self._random.random() < self._is.crossover:
            swapped = self._random.random(children["low"].shape[1]) < 0.5
            for bound in ("low", "high"):
                children[bound][:, swapped] = children[bound][::-1][:, swapped]
            for name in ("weights", "error", "fitness"):
                children[name] = children[name].mean(axis=0)
        for child in children:
            self._mutate(child["low"], child["high"])
            if subsumers := [it for it in parents if self._subsumes(rules[it], child)]:
                rules["copies"][subsumers[0]] += 1
            else:
                self._insert(child)
        self._trim(self._is.population)

    def _mutate(self, low: Floats, high: Floats) -> None:
        for place in np.flatnonzero(self._random.random(len(low)) < self._is.mutation):
            if place < self._readings:
                moves = self._random.uniform(-1, 1, 2) * self._is.mutation_reach
                low[place], high[place] = sorted([low[place] + moves[0], high[place] + moves[1]])
            elif low[place] == high[place]:
                low[place], high[place] = 0, 1
            else:
                low[place] = high[place] = self._random.integers(2)

    def _subsumes(self, rule: Any, child: Any) -> bool:
        proven = rule["experience"] > self._is.mature and rule["error"] < self._is.tolerance
        return bool(
            proven and ((rule["low"] <= child["low"]) & (child["high"] <= rule["high"])).all()
        )

    def _insert(self, rule: Any) -> int:
        rules = self.rules
        same = ((rules["low"] == rule["low"]) & (rules["high"] == rule["high"])).all(axis=1)
        if len(twins := np.flatnonzero(same & (rules["copies"] > 0))):
            rules["copies"][twins[0]] += 1
            return int(twins[0])
        rules[free := int(rules["copies"].argmin())] = rule
        return free

    def _trim(self, size: int) -> None:
        """Deletion falls on crowded niches, and on rules that have had time and stayed weak."""
        rules = self.rules
        while (total := rules["copies"].sum()) > size:
            living = np.flatnonzero(rules["copies"])
            copies, fitness = rules["copies"][living], rules["fitness"][living]
            weakness = fitness.sum() / total / np.maximum(fitness / copies, 1e-100)
            weak = (rules["experience"][living] > self._is.mature) & (weakness > 1 / _WEAK)
            votes = rules["niche"][living] * copies * np.where(weak, weakness, 1)
            rules["copies"][living[self._spin(votes)]] -= 1

    def _spin(self, shares: Floats) -> int:
        wheel = shares.cumsum()
        return int(wheel.searchsorted(self._random.random() * wheel[-1]))
