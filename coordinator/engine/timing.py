"""`within` and `ordered`: which of a signature's bits happened together, by event time."""

import itertools
import math
import operator

from coordinator.engine.join import Pulse
from coordinator.federation import Signature


def in_time(signature: Signature, bits: int, pulses: dict[int, Pulse], skew: float) -> int:
    """The most of `bits` that fit the signature's timing; the latest such set, if several do.

    A bit may stand at the time when it was raised or at its last renewal. Both rules give way by
    `skew`, since no two devices agree on the time.
    """
    events = [
        (position, time)
        for position in signature.sequence
        if bits >> position & 1
        for time in sorted(set(pulses[position][:2]))
    ]
    span = math.inf if signature.within is None else signature.within + skew
    best = 0
    for start in sorted({time for _, time in events}):
        window = [event for event in events if start <= event[1] <= start + span]
        fitting = _longest_in_order(window, skew) if signature.ordered else _all(window)
        if fitting == bits:
            return bits
        if fitting.bit_count() >= best.bit_count():
            best = fitting
    return best


def _all(events: list[tuple[int, float]]) -> int:
    return sum({1 << position for position, _ in events})


def _longest_in_order(events: list[tuple[int, float]], skew: float) -> int:
    # chains[n] is the chain of n bits whose latest time is earliest: the easiest one to extend.
    chains: dict[int, tuple[float, int]] = {0: (-math.inf, 0)}
    for position, its_events in itertools.groupby(events, key=operator.itemgetter(0)):
        for (_, time), (length, (latest, chain)) in itertools.product(
            its_events, list(chains.items())
        ):
            if time >= latest - skew:
                longer = (max(latest, time), chain | 1 << position)
                chains[length + 1] = min(longer, chains.get(length + 1, longer))
    return chains[max(chains)][1]
