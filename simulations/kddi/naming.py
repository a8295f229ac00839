"""The operator's part: signatures from past bits and labels, then the engine on new bits."""

from collections import Counter, defaultdict

import numpy as np

from coordinator import Rates
from coordinator.classifier.namer import Namer
from coordinator.classifier.settings import Mode
from coordinator.federation import Federation
from corrobit.bits import Change, Value, mask_of
from simulations.kddi.data import STATUSES, Floats, Ints
from simulations.kddi.vendors import BITS, Bools, Said
from simulations.world import World

_SCOPE = "network"
# Position 0 means "no known failure", so a healthy minute, which competes too, needs another.
_IDS = (len(STATUSES), *range(1, len(STATUSES)))


def namer_from(past: dict[str, Said], statuses: Ints, mode: Mode = Mode.EXCLUSIVE) -> Namer:
    """A status's signature is the bits that it sets more often than not."""
    bits, known = _joined(past)
    seen = np.unique(statuses)
    shares = np.array([bits[statuses == status].mean(axis=0) for status in seen])
    signatures = (shares > 0.5) | (shares == shares.max(axis=1, keepdims=True))
    names = np.array([f"{vendor}.{bit}" for vendor in past for bit in range(BITS)])
    failures = {
        STATUSES[status]: {
            "id": _IDS[status],
            "page": bool(status),
            "signatures": [{"present": names[signature].tolist()}],
        }
        for status, signature in zip(seen, signatures, strict=True)
    }
    settings = {
        "name": "kddi",
        "vendors": {vendor: {"bits": BITS} for vendor in past},
        "scopes": [_SCOPE],
        "failures": failures,
        "classifier": mode,
    }
    rates = Rates.estimate(signatures, bits, seen.searchsorted(statuses), known)
    return Namer.for_federation(Federation.of(settings), rates=rates)


def name_minutes(namer: Namer, said: dict[str, Said], times: Floats) -> Ints:
    """The status that the vendors have been told of, once each minute's bits have arrived."""
    world, statuses = World(namer.federation, namer), []
    results = world.results[next(iter(said))]
    standing: dict[str, int] = {}
    for row, time in enumerate(times.tolist()):
        for vendor, own in said.items():
            world.send(vendor, _changes(own, row, time), time)
        for result in results:
            standing.pop(result.incident, None)
            if not result.resolved and result.failure in _IDS:
                standing[result.incident] = _IDS.index(result.failure)
        results.clear()
        statuses.append(next(reversed(standing.values()), 0))
    return np.array(statuses)


def look_up(past: dict[str, Said], statuses: Ints, said: dict[str, Said]) -> Ints:
    """Exact matching at its best: each vector that was ever seen gives its commonest status."""
    seen: dict[bytes, Counter[int]] = defaultdict(Counter)
    for vector, status in zip(_joined(past)[0], statuses.tolist(), strict=True):
        seen[vector.tobytes()][status] += 1
    table = {vector: counts.most_common(1)[0][0] for vector, counts in seen.items()}
    return np.array([table.get(vector.tobytes(), 0) for vector in _joined(said)[0]])


def _joined(said: dict[str, Said]) -> tuple[Bools, Bools]:
    known = np.column_stack([own.known for own in said.values()]).repeat(BITS, axis=1)
    return np.hstack([own.bits for own in said.values()]) & known, known


def _changes(own: Said, row: int, time: float) -> list[Change]:
    """As a node does, send only what differs from the minute before."""

    def values(row: int) -> dict[Value, int]:
        if row < 0 or not own.known[row]:
            return {Value.UNKNOWN: 2**BITS - 1}
        ones = mask_of(own.bits[row].nonzero()[0].tolist())
        return {Value.ZERO: 2**BITS - 1 - ones, Value.ONE: ones}

    before = values(row - 1)
    changed = ((value, bits & ~before.get(value, 0)) for value, bits in values(row).items())
    return [Change(_SCOPE, bits, value, time) for value, bits in changed if bits]
