"""Signatures that fit the examples better. Each change takes more evidence than chance gives."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from coordinator.federation import Failure, Federation
from coordinator.learning.observing import Example, Observations
from coordinator.learning.revision import Revision
from corrobit.bits import numbers_in

# One-sided 99%: six examples of six are the fewest that change anything.
_Z = 2.33
# A signature of two bits is named by both or not at all, so a second bit must be a sure one.
_SURE = 0.9


def propose(federation: Federation, found: Observations) -> list[Revision]:
    proposer, revisions = _Proposer(federation, found), []
    layout = federation.layout
    taken = [(federation.failures[it.failure], it.present) for it in federation.signatures]
    for failure in federation.declared.values():
        for number, examples in _by_signature(failure, found.examples.get(failure.name, [])):
            standing = Revision.of(federation, failure, number)
            revision = proposer.revise(failure, standing, examples)
            bits = layout.mask(revision.present)
            # Of two failures with the same bits, only one could ever be named.
            clashes = revision.present != standing.present and any(
                present == bits and other is not failure and other.occurs_at(failure.kind)
                for other, present in taken
            )
            if revision.reasons and not clashes:
                revisions.append(revision)
                taken.append((failure, bits))
    return revisions


def at_least(happened: int, chances: int) -> float:
    """A share that the true one is almost surely above: the lower end of Wilson's interval."""
    if not chances:
        return 0
    spread = _Z * math.sqrt(happened * (chances - happened) / chances + _Z**2 / 4)
    return (happened + _Z**2 / 2 - spread) / (chances + _Z**2)


def _by_signature(failure: Failure, examples: list[Example]) -> Iterator[tuple[int, list[Example]]]:
    """An example that shows none of a signature's bits says nothing about which to change."""
    groups: dict[int, list[Example]] = {}
    for example in examples:
        if not failure.signatures:
            groups.setdefault(0, []).append(example)
        elif not example.first.keys().isdisjoint((best := example.signature(failure)).sequence):
            groups.setdefault(failure.signatures.index(best), []).append(example)
    yield from sorted(groups.items())


class _Proposer:
    def __init__(self, federation: Federation, found: Observations):
        self._federation, self._layout, self._found = federation, federation.layout, found
        self._telling = {
            it: it.telling(federation) for examples in found.examples.values() for it in examples
        }

    def revise(self, failure: Failure, revision: Revision, examples: list[Example]) -> Revision:
        revision = self._add(revision, examples)
        revision = self._drop(revision, examples)
        return self._rule_out(failure, revision, examples) if revision.present else revision

    def _add(self, revision: Revision, examples: list[Example]) -> Revision:
        layout, standing = self._layout, revision
        entry = self._federation.settings.failures[revision.failure].signatures[revision.number]
        length = statistics.mean(it.end - it.start for it in examples)
        counts = Counter(position for it in examples for position in it.first)
        share = 1.0
        for position in sorted(counts, key=lambda it: (-counts[it], it)):
            if (bit := layout.bits[position]) in (*revision.present, *revision.absent):
                continue
            seen, chances = self._seen(position, examples, layout.mask(revision.present))
            if (sure := at_least(seen, chances)) <= 0.5 or sure <= 2 * self._chance(
                position, length
            ):
                continue
            delays = [_delay(position, layout.positions[it], examples) for it in revision.present]
            if entry.within is None or all(abs(it) <= entry.within for it in delays):
                at = next((at for at, it in enumerate(delays) if it < 0), len(delays))
                bits = (*revision.present[:at], bit, *revision.present[at:])
                reason = f"add {bit}: it came in {seen} of {chances} examples"
                standing, share = revision, seen / chances
                revision = revision.having("present", bits, reason)
        return standing if len(revision.present) == 2 and share < _SURE else revision

    def _drop(self, revision: Revision, examples: list[Example]) -> Revision:
        present = self._layout.mask(revision.present)
        for key in ("present", "absent"):
            for bit in getattr(revision, key):
                position = self._layout.positions[bit]
                seen, chances = self._seen(position, examples, present if key == "absent" else 0)
                rest = [it for it in getattr(revision, key) if it != bit]
                wrong = seen if key == "absent" else chances - seen
                if at_least(wrong, chances) > 0.5 and (rest or key == "absent"):
                    reason = f"drop {bit} from {key}: it came in {seen} of {chances} examples"
                    revision = revision.having(key, rest, reason)
        return revision

    def _rule_out(self, failure: Failure, revision: Revision, examples: list[Example]) -> Revision:
        """A bit that comes with most false alarms of this signature, and never with a real one."""
        present, absent = map(self._layout.mask, (revision.present, revision.absent))
        alarms, beside = 0, Counter[int]()
        for (kind, ones, _), count in self._found.strays.items():
            if ones & present == present and not ones & absent and failure.occurs_at(kind):
                alarms += count
                beside.update(dict.fromkeys(numbers_in(ones & ~present), count))
        for position, count in beside.most_common():
            seen, chances = self._seen(position, examples, present)
            if not seen and min(at_least(count, alarms), at_least(chances, chances)) > 0.5:
                bit = self._layout.bits[position]
                reason = f"came in {count} of {alarms} false alarms and 0 of {chances} examples"
                return revision.having(
                    "absent", [*revision.absent, bit], f"rule out by {bit}: it {reason}"
                )
        return revision

    def _seen(self, position: int, examples: Sequence[Example], company: int) -> tuple[int, int]:
        """In how many examples a bit stood together with some of `company`, and of how many."""
        able = [it for it in examples if self._telling[it] >> position & 1]
        return sum(
            any(ones >> position & 1 and (ones & company or not company) for ones in it.vectors)
            for it in able
        ), len(able)

    def _chance(self, position: int, length: float) -> float:
        """That a bit is 1 at some time in a period of this length, for no reason."""
        bit, seconds = 1 << position, self._found.seconds
        watched = sum(time for (_, known), time in seconds.items() if known & bit)
        raised = sum(time for (ones, _), time in seconds.items() if ones & bit)
        rises = sum(count for risen, count in self._found.rises.items() if risen & bit)
        return 1 - (1 - raised / watched) * math.exp(-rises * length / watched) if watched else 0


def _delay(position: int, other: int, examples: Sequence[Example]) -> float:
    """How long one bit usually comes after another."""
    both = [it.first for it in examples if position in it.first and other in it.first]
    return statistics.median(it[position] - it[other] for it in both) if both else 0
