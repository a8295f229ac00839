"""XCSF under limited supervision: it wants an answer only where its rules are young or wrong."""

import numpy as np

from vendor_node.supervision.learner import Examples, Opinion
from vendor_node.supervision.scale import Floats
from vendor_node.supervision.xcsf import Parameters, Rows, Xcsf

_EXPERIENCED = 5
_ACCURATE = 0.05
_CACHED = 1000
_ALIKE = 0.5


class LimitedXcsf:
    def __init__(self, readings: int, triggers: int, parameters: Parameters, seed: int = 0):
        self._recipe = readings, triggers, parameters, seed
        self._forget()

    def opinion(self, readings: Floats, triggers: Floats, cutoff: float) -> Opinion:
        """An answer in the cache stands in for the expert, so this may also learn."""
        situation = np.concatenate([readings, triggers])
        matched = self._xcsf.match(situation)
        chance, worth = self._xcsf.predict(situation, matched), self._need(matched)
        if worth and (cached := self._recall(situation)) is not None:
            self._xcsf.update(situation, matched, cached)
            worth = 0
        return Opinion(min(max(chance, 0), 1), worth)

    def learn(self, readings: Floats, triggers: Floats, broken: bool) -> None:
        situation = np.concatenate([readings, triggers])
        self._xcsf.update(situation, self._xcsf.match(situation), broken)
        self._cache[self._answers % _CACHED] = [*situation, broken]
        self._answers += 1

    def study(self, examples: Examples) -> None:
        """Rules follow the latest answers by themselves, so the weights go unused."""
        rows = np.column_stack([examples.readings, examples.triggers, examples.broken])
        # Once the cache has wrapped, or an old answer has changed, all are played again.
        if not np.array_equal(rows[: self._answers], self._cache[: self._answers]):
            self._forget()
        for row in range(self._answers, len(rows)):
            self.learn(examples.readings[row], examples.triggers[row], examples.broken[row])

    def _forget(self) -> None:
        self._xcsf, self._answers = Xcsf(*self._recipe), 0
        self._cache = np.zeros((_CACHED, self._recipe[0] + self._recipe[1] + 1))

    def _need(self, matched: Rows) -> float:
        rules, mean = self._xcsf.rules, self._xcsf.mean
        if not len(matched) or mean(matched, rules["experience"][matched]) < _EXPERIENCED:
            return 1
        error = mean(matched, rules["error"][matched])
        return error if error > _ACCURATE else 0

    def _recall(self, situation: Floats) -> float | None:
        if not len(cache := self._cache[: self._answers]):
            return None
        gaps = np.abs(cache[:, :-1] - situation).max(axis=1)
        return float(cache[gaps.argmin(), -1]) if gaps.min() < _ALIKE else None
