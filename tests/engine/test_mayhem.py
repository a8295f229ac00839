"""Whatever the engine is told, in whatever order, its promises hold."""

import random
from collections import Counter

from coordinator.engine import entries
from corrobit.bits import Value
from tests.engine.timeline import CUT, FAILURES, SCOPES, START, VENDORS, Timeline

BITS = [*CUT * 3, "optical.1", "router.2", "router.3", *("power.0", "power.1") * 2]
VERSIONS = [
    {},
    {"vendors": VENDORS | {"optical": {"bits": 9}}, "settle": 0},
    {"scopes": SCOPES[:3], "failures": {k: v for k, v in FAILURES.items() if k != "mains"}},
]


def meddle(t, chance):
    vendor, node = chance.choice(list(VENDORS)), chance.choice([1, 1, 1, 2])
    roll = chance.random()
    if roll < 0.85:
        value = chance.choices(list(Value), [1, 5, 6])[0]
        happened = t.now - START - chance.choice([0, 0, 0, 1, 5, 20, 400, -50]) * chance.random()
        bits = chance.sample(BITS, chance.randint(1, 4))
        t.set(chance.choice(SCOPES).id, *bits, value=value, happened=happened, node=node)
    elif roll < 0.89:
        t.tell(entries.FellSilent, vendor, node)
    elif roll < 0.9:
        t.tell(entries.Forgotten, vendor, node, "me")
    elif roll < 0.93 and t.incidents:
        t.tell(entries.ResolvedByHand, chance.choice(t.incidents)["id"], "me")
    elif roll < 0.95:
        t.silence(chance.choice(SCOPES[:3]).id, start=t.now - START, end=t.now - START + 100)
    elif roll < 0.98:
        t.world.restart()
    else:
        t.adopt(**chance.choice(VERSIONS))


def test_a_whole_signature_is_named_once_and_every_page_ends():
    kinds = Counter()
    for seed in range(60):
        chance, t = random.Random(seed), Timeline()
        for _ in range(150):
            meddle(t.at(t.now - START + chance.choice([0, 0.5, 0.5, 3, 3, 15, 400])), chance)
            state = t.world.engine.state
            standing = [(it.failure, it.scope) for it in state.board if it.is_open]
            assert len(standing) == len(set(standing)), seed
            dark = state.federation.layout.masks["power"]
            for site in ("east", "west"):
                if (bits := state.intake.scopes[site]).ones & ~bits.spent & dark == dark:
                    assert ("dark", site) in standing, seed

        for vendor, node in list(t.world.engine.state.intake.nodes):
            t.tell(entries.Forgotten, vendor, node, "me")
        t.world.advance()
        assert not list(t.world.engine.state.board), seed
        assert len({it.key for it in t.world.notices}) == len(t.world.notices), seed
        assert {it.kind for it in {it.subject: it for it in t.world.notices}.values()} <= {
            "resolve"
        }
        for results in t.world.results.values():
            assert all(it.resolved for it in {it.incident: it for it in results}.values()), seed
        kinds.update(it.kind for it in t.world.notices)
    assert min(kinds[kind] for kind in ("page", "update", "resolve")) > 20
