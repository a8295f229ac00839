"""Weights from pairwise judgements, by the Analytic Hierarchy Process.

Pairs may be left out. Harker's method puts each missing one on the diagonal, which amounts to
assuming that it agrees with the weights. With every pair given, it is the paper's eigenvector.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

Judgements = Mapping[str, Mapping[str, float]]
_Pairs = dict[str, dict[str, float]]

ACCEPTABLE_RATIO = 0.1
# Saaty's mean consistency index of random matrices, by size.
_RANDOM_INDEX = {3: 0.58, 4: 0.9, 5: 1.12, 6: 1.24, 7: 1.32, 8: 1.41, 9: 1.45, 10: 1.49}


@dataclass(frozen=True, slots=True)
class Clash:
    """A judgement, beside the ratio that all of them together imply."""

    first: str
    second: str
    judged: float
    implied: float

    @property
    def factor(self) -> float:
        return max(self.judged / self.implied, self.implied / self.judged)

    def __str__(self) -> str:
        ratios = f"is judged {self.judged:.3g}, but all the judgements imply {self.implied:.3g}"
        return f"{self.first} against {self.second} {ratios}"


@dataclass(frozen=True, slots=True)
class Group:
    """Failures that judgements connect."""

    weights: dict[str, float]
    consistency_ratio: float
    clashes: tuple[Clash, ...]
    """The worst first."""


def analyse(judgements: Judgements) -> list[Group]:
    pairs: _Pairs = {}
    for first, ratios in judgements.items():
        for second, ratio in ratios.items():
            if first != second:
                pairs.setdefault(first, {})[second] = ratio
                pairs.setdefault(second, {})[first] = 1 / ratio
    groups: list[Group] = []
    placed: set[str] = set()
    for start in pairs:
        if start not in placed:
            names = [start]
            placed.add(start)
            for name in names:
                names += [other for other in pairs[name] if other not in placed]
                placed.update(pairs[name])
            groups.append(_solve(names, pairs, judgements))
    return groups


def _solve(names: list[str], pairs: _Pairs, judgements: Judgements) -> Group:
    size = len(names)
    matrix = np.array([[pairs[first].get(second, 0.0) for second in names] for first in names])
    judged = matrix > 0
    # Scaling by the least-squares weights first keeps the eigenvector exact along a long chain.
    laplacian = np.diag(judged.sum(axis=1)) - judged
    logs = np.linalg.solve(laplacian + 1.0, np.log(np.where(judged, matrix, 1)).sum(axis=1))
    matrix *= np.exp(np.where(judged, logs - logs[:, None], 0))
    values, vectors = np.linalg.eig(matrix + np.diag(size - judged.sum(axis=1)))
    principal = values.real.argmax()
    vector = np.abs(vectors[:, principal]) * np.exp((logs - logs.max()).clip(min=-200))
    weights = dict(zip(names, (vector / vector.sum()).tolist(), strict=True))

    # Only the judgements beyond a spanning tree can disagree, so chance is scaled to those.
    spare = int(judged.sum()) // 2 - (size - 1)
    ratio = 0.0
    if spare:
        chance = _RANDOM_INDEX.get(size, 1.98 * (size - 2) / size) * spare / math.comb(size - 1, 2)
        ratio = max(0.0, float(values[principal].real - size) / (size - 1) / chance)
    clashes = {
        frozenset((first, second)): Clash(first, second, given, weights[first] / weights[second])
        for first in names
        for second, given in judgements.get(first, {}).items()
    }
    worst = sorted(clashes.values(), key=lambda clash: -clash.factor)
    return Group(weights, ratio, tuple(clash for clash in worst if clash.factor > 1.01))
