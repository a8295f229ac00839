"""The methods of Rangudu, Adhikari, Prakash and Vullikanti, with a uniform prior over seeds.

Sets of scopes are masks, and costs are in nats.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from coordinator.inference.nearness import Floats, Numbers

Mask = NDArray[np.bool_]
Strike = Callable[[Numbers], Floats]
"""F(v | seed): a row over all scopes for each of the given seeds."""

_MARGIN = 1e-6
_PAIRS_PER_BLOCK = 200_000


def description_length(failed: Mask, reported: Mask, strike: Strike, gamma: float) -> float:
    chances = _bounded(strike(np.arange(len(failed))))
    by_seed = np.log(np.where(failed, chances, 1 - chances)).sum(axis=1)
    size = _size_cost(np.array(failed.sum()), int(reported.sum()), gamma)
    return float(size - logsumexp(by_seed) + np.log(len(failed)))


def greedy(reported: Mask, strike: Strike, gamma: float) -> Mask:
    """The cheapest of the sets that add a seed's k likeliest scopes to the reports.

    A set is priced by its own seed's term of the sum over seeds. That is all that the bound of
    log n needs, and it takes n^2 log n steps where pricing by the whole sum takes n^3.
    """
    count, rest = len(reported), np.flatnonzero(~reported)
    known = np.flatnonzero(reported)
    sizes = _size_cost(np.arange(len(known), count + 1), len(known), gamma)
    best = np.inf, 0, 0
    for seeds in np.array_split(np.arange(count), min(count, count**2 // _PAIRS_PER_BLOCK + 1)):
        chances = _bounded(strike(seeds))
        others = np.sort(chances.take(rest, axis=1), axis=1)[:, ::-1].copy()
        spared = np.log(1 - others)
        gains = np.empty((len(seeds), len(sizes)))
        gains[:, 0] = np.log(chances.take(known, axis=1)).sum(axis=1) + spared.sum(axis=1)
        gains[:, 1:] = np.log(others) - spared
        costs = sizes - gains.cumsum(axis=1, out=gains)
        row, added = np.unravel_index(costs.argmin(), costs.shape)
        best = min(best, (costs[row, added], int(seeds[row]), int(added)))
    _, seed, size = best
    failed = reported.copy()
    failed[rest[np.argsort(-strike(np.array([seed]))[0, rest], kind="stable")[:size]]] = True
    return failed


def local_search(reported: Mask, strike: Strike, gamma: float) -> Mask:
    """From the reports, add or drop the one scope that saves most, until none saves anything."""
    chances = _bounded(strike(np.arange(len(reported)))).astype(float)
    odds, failed = chances / (1 - chances), reported.copy()
    inverse, known = 1 / odds, int(reported.sum())
    by_seed = np.log(np.where(failed, chances, 1 - chances)).sum(axis=1)
    while True:
        size = int(failed.sum())
        fewer, now, more = _size_cost(
            np.array([max(known, size - 1), size, size + 1]), known, gamma
        )
        weights = np.exp(by_seed - logsumexp(by_seed))
        dropping, adding = fewer - np.log(weights @ inverse), more - np.log(weights @ odds)
        costs = np.where(reported, np.inf, np.where(failed, dropping, adding))
        if costs[scope := costs.argmin()] > now - 1e-9:
            return failed
        by_seed += np.log((inverse if failed[scope] else odds)[:, scope])
        failed[scope] = not failed[scope]


def _size_cost(size: Numbers, reports: int, gamma: float) -> Floats:
    """The terms that depend only on how many scopes failed."""
    ways = gammaln(size + 1) - gammaln(reports + 1) - gammaln(size - reports + 1)
    return np.asarray(-ways - 2 * reports * np.log(gamma) - 2 * (size - reports) * np.log1p(-gamma))


def _bounded(chances: Floats) -> Floats:
    return chances.clip(_MARGIN, 1 - _MARGIN)
