"""Seeded random stories, told in ways that must not matter."""

import itertools
import random

import pytest

from coordinator.engine import entries
from coordinator.engine.timing import in_time
from coordinator.federation import Signature
from corrobit import wire
from corrobit.bits import Change, Value, mask_of
from tests.engine.timeline import CUT, START, Timeline

SEEDS = range(300)
SETTLE = 10
RULING_OUT = ("router.3",)
TROUBLES = [
    *((scope, CUT) for scope in ("span", "spur")),
    *((scope, ("power.0", "power.1")) for scope in ("east", "west")),
    ("span", RULING_OUT),
]


def story(chance):
    """Bursts of changes, each within the settle time, with lost lines and partial repairs."""
    changes, start = [], 0
    for _ in range(chance.randint(1, 6)):
        burst, ticks = [], chance.sample(range(4 * 64), 20)
        for scope, bits in chance.sample(TROUBLES, chance.randint(1, 3)):
            values = chance.choice([[Value.ONE]] * 3 + [[Value.ZERO], [Value.ONE, Value.ZERO]])
            steps = [(bit, value) for value in values for bit in bits if chance.random() > 0.15]
            if bits == RULING_OUT:
                # Left standing, it would hold a cut back past its settle time.
                steps = [(*bits, Value.ONE), (*bits, Value.ZERO)]
            times = sorted(start + ticks.pop() / 64 for _ in steps)
            burst += [(time, scope, *step) for time, step in zip(times, steps, strict=True)]
        changes.append(sorted(burst))
        start += chance.choice([80, 200, 1000])
    return changes


def batches(bursts, chance=None):
    """Each change as its own batch. With `chance`, vendors are delayed, each keeping its order."""
    sequence, arrivals = itertools.count(1000), []
    for burst in bursts:
        latest = {}
        for time, scope, bit, value in burst:
            vendor, _, number = bit.partition(".")
            delay = chance.uniform(0, SETTLE - 4.1) if chance else 0
            arrival = latest[vendor] = max(time + delay, latest.get(vendor, 0))
            change = Change(scope, 1 << int(number), value, START + time)
            arrivals.append((START + arrival, vendor, wire.encode_batch(next(sequence), [change])))
    return sorted(arrivals, key=lambda it: it[0])


def play(arrivals, meddle=lambda world, heard: None):
    world, heard = Timeline().world, []
    for now, vendor, batch in arrivals:
        world.tell(entries.Reported(now, vendor, 1, 1, batch))
        heard.append((vendor, batch))
        meddle(world, heard)
    world.advance()
    return world


def test_duplicates_and_restarts_change_nothing_at_all():
    pages = 0
    for seed in SEEDS:
        chance = random.Random(seed)
        arrivals = batches(story(chance), chance)

        def meddle(world, heard, chance=chance):
            if chance.random() < 0.3:
                world.restart()
            for vendor, batch in chance.choices(heard, k=chance.randint(0, 2)):
                world.tell(entries.Reported(world.engine.state.now, vendor, 1, 1, batch))

        calm, rough = play(arrivals), play(arrivals, meddle)
        assert rough.incidents() == calm.incidents(), seed
        assert sorted(rough.notices) == sorted(calm.notices), seed
        pages += len(calm.notices)
    assert pages > len(SEEDS)


def test_any_interleaving_of_vendors_within_the_settle_time_gives_the_same_incidents():
    def essence(world):
        keys = ("failure", "scope", "opened", "resolved", "match", "paged")
        return sorted(([it[key] for key in keys] for it in world.incidents()), key=str)

    for seed in SEEDS:
        chance = random.Random(seed)
        bursts = story(chance)
        assert essence(play(batches(bursts, chance))) == essence(play(batches(bursts))), seed


@pytest.mark.parametrize("ordered", [False, True])
def test_timing_finds_as_many_bits_as_trying_every_choice(ordered):
    def fits(times):
        in_order = all(b >= a - 2 for a, b in itertools.combinations(times, 2))
        return max(times) - min(times) <= 12 and (in_order or not ordered)

    for seed in SEEDS:
        chance = random.Random(seed)
        sequence = tuple(chance.sample(range(8), 4))
        signature = Signature(0, "f", sequence, mask_of(sequence), 0, 10, ordered)
        pulses = {p: (*sorted(chance.choices(range(40), k=2)), 0) for p in sequence}
        most = max(
            len(chosen)
            for count in range(1, 5)
            for chosen in itertools.combinations(sequence, count)
            if any(map(fits, itertools.product(*(pulses[p][:2] for p in chosen))))
        )
        assert in_time(signature, signature.present, pulses, 2).bit_count() == most, seed
