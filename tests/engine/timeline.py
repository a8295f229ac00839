"""A small network on a virtual clock, so that a test reads as a timeline."""

import functools

from coordinator.classifier.namer import Namer
from coordinator.engine import entries
from coordinator.federation import Federation, Scope
from corrobit.bits import Change, Value
from simulations.world import World

START = 1_900_000_000
CUT = ("optical.0", "router.0", "router.1")
VENDORS = {"optical": {"bits": 2}, "router": {"bits": 4}, "power": {"bits": 2}}
SCOPES = [
    Scope("east", "site"),
    Scope("west", "site"),
    Scope("span", "span", ("east", "west"), extra=(("circuit", "C-17"),)),
    Scope("spur", "span", ("west",)),
]
FAILURES = {
    "cut": {
        "id": 1,
        "kind": "span",
        "severity": "critical",
        "signatures": {"present": CUT, "absent": ["router.3"], "within": 60, "ordered": True},
        "explained_by": ["dark"],
    },
    "mains": {"id": 2, "kind": "site", "signatures": {"present": ["power.0"]}},
    "dark": {
        "id": 3,
        "kind": "site",
        "severity": "critical",
        "signatures": {"present": ["power.0", "power.1"]},
    },
    "fading": {
        "id": 4,
        "kind": "span",
        "signatures": {"present": ["optical.1"]},
        "warns_of": "cut",
    },
}


def federation(scopes=SCOPES, **settings):
    return Federation.of({"name": "t", "vendors": VENDORS, "failures": FAILURES} | settings, scopes)


@functools.cache
def _trained(text):
    return Namer.for_federation(Federation.from_json(text))


def namer(federation):
    return _trained(federation.to_json())


class Timeline:
    def __init__(self, **settings):
        self.world = World(it := federation(**settings), namer(it))
        self.now = START
        for scope in it.scopes:
            self.clear(scope, *it.layout.bits, happened=-1e6)

    def at(self, seconds):
        self.now = START + seconds
        self.world.advance(self.now)
        return self

    def set(self, scope, *bits, value=Value.ONE, happened=None, node=1):
        time = self.now if happened is None else START + happened
        changes = {}
        for bit in bits:
            vendor, _, number = bit.partition(".")
            changes.setdefault(vendor, []).append(Change(scope, 1 << int(number), value, time))
        for vendor, its in changes.items():
            self.world.send(vendor, its, self.now, node)
        return self

    def clear(self, scope, *bits, **options):
        return self.set(scope, *bits, value=Value.ZERO, **options)

    def tell(self, kind, *fields):
        self.world.tell(kind(self.now, *fields))
        return self

    def silence(self, scope=None, failure=None, start=0, end=3600):
        return self.tell(entries.Silenced, "s", scope, failure, START + start, START + end, "me")

    def adopt(self, **settings):
        self.world.engine.adopt(it := federation(**settings), namer(it), self.now)
        self.world.advance(self.now)
        return self

    @property
    def incidents(self):
        return self.world.incidents()

    @property
    def open(self):
        return [(it["failure"], it["scope"]) for it in self.incidents if not it["resolved"]]

    @property
    def pager(self):
        """What the pager heard of incidents: when, the kind of notice and the failure."""
        return [
            (round(it.time - START), it.kind, it.details["failure"])
            for it in self.world.notices
            if it.topic == "incident"
        ]

    def told(self, vendor):
        return [(it.scope, it.failure, it.rank) for it in self.world.results[vendor]]
