"""Whether the tickets and the bits tell of the same times.

Tickets that are read in the wrong zone would teach that every signature is mostly lost, and that
its bits mostly stray.
"""

import bisect
import logging
from collections import Counter

from coordinator.federation import Federation
from coordinator.learning.observing import Example, Observations
from coordinator.learning.proposals import at_least
from corrobit.bits import mask_of
from corrobit.errors import InputError

log = logging.getLogger(__name__)

_HOUR = 3600
_FURTHEST_ZONE = 15 * _HOUR
# A few tickets are always opened late, and they move the rates little.
_TOLERATED = 0.1


def check(federation: Federation, found: Observations, slack: float) -> None:
    """Refuse tickets that are off by a steady time, and warn of a signature that never shows."""
    total, blank, offsets, unseen = 0, 0, Counter[int](), []
    for name, failure in federation.failures.items():
        examples = [] if failure.warns_of else found.examples.get(name, [])
        bits = failure.bits
        missed = [it for it in examples if it.known & bits and not mask_of(it.first) & bits]
        total, blank = total + len(examples), blank + len(missed)
        for example in missed:
            offsets.update(_hours_to_rises(example, bits, example.start + slack))
        if at_least(len(missed), len(examples)) > 0.5:
            unseen.append((len(missed), len(examples), name))
    for hours, count in offsets.most_common(1):
        if count > _TOLERATED * total and at_least(count, blank) > 0.5:
            when = f"about {abs(hours)} h {'later' if hours > 0 else 'earlier'}"
            raise InputError(
                f"{blank} of {total} tickets meet none of their failure's bits, but for {count} "
                f"of those the bits came {when if hours else 'within half an hour'}. Give the "
                "--timezone that the tickets were written in, or a longer --slack."
            )
    for counts in unseen:
        fix = "Check their times, and the signature."
        log.warning(f"%d of %d examples of %s show none of its bits. {fix}", *counts)


def _hours_to_rises(example: Example, bits: int, start: float) -> set[int]:
    first, past = (
        bisect.bisect(example.rises, start + it, key=lambda rise: rise[0])
        for it in (-_FURTHEST_ZONE, _FURTHEST_ZONE)
    )
    return {round((at - start) / _HOUR) for at, risen in example.rises[first:past] if risen & bits}
