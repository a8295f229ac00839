"""Regions give what one engine gives, whoever lags, restarts or is regrouped."""

import asyncio
import contextlib
import json
import random
from types import SimpleNamespace

import pytest

from coordinator.classifier.namer import Namer
from coordinator.engine import entries
from coordinator.learning.history import History
from coordinator.service.follower import Holding
from coordinator.service.recorder import Recorder
from coordinator.service.sharing import share_of
from coordinator.store import FencedError, Store, Transaction
from coordinator.store.archive import Search
from coordinator.store.lease import Held
from coordinator.store.writer import Writer
from tests.engine.test_mayhem import meddle
from tests.engine.timeline import CUT, SCOPES, START, Timeline, federation, namer

# The regions of east, west, span and spur.
DRAWINGS = ["a b c c", "a a b a", "A b a -", "- - - -"]


def drawn(scopes, drawing):
    return [
        it if region == "-" else it._replace(extra=(*it.extra, ("region", region)))
        for it, region in zip(scopes, drawing.split(), strict=False)
    ]


class Twins(Timeline):
    """Tells one story to a whole engine, and to a hub and its regions on a real store."""

    def __init__(self, store, folder, chance):
        super().__init__(scopes=drawn(SCOPES, DRAWINGS[0]))
        self.store, self.folder, self.chance = store, folder, chance
        self.holdings, self.notices, self.is_new_version = {}, [], False
        store.is_shared = True
        store.write(Transaction(marks=[{"name": "secret", "value": ""}]))
        self.start_hub()
        self.world.journal = lambda entry: self.hub.tell(entry)
        for scope in SCOPES:
            self.clear(scope.id, *self.world.engine.federation.layout.bits, happened=-1e6)

    def start_hub(self):
        self.hub = Recorder(self.store, self.world.engine.federation, self.folder.parent / "models")
        self.hub.now = lambda: self.now
        outbox = SimpleNamespace(receivers=["pager"], post=lambda _, it: self.notices.append(it))
        self.running = asyncio.create_task(self.hub.run(outbox))

    async def kill_hub(self):
        await self.hub.stored()
        self.running.cancel()
        await self.hub.halt()

    def adopt(self, scopes=SCOPES, **settings):
        scopes = drawn(scopes, self.chance.choice(DRAWINGS))
        it = federation(scopes, **settings)
        trained = Namer(it, namer(federation(SCOPES[: len(scopes)], **settings)).classifier)
        self.world.engine.adopt(it, trained, self.now)
        self.world.advance(self.now)
        self.hub.adopt(it, trained)
        self.is_new_version = True

    async def read_on(self, *regions):
        await self.hub.stored()
        for region in regions:
            if region not in self.holdings:
                (writer := Writer(self.folder, region)).claim()
                self.holdings[region] = Holding(
                    self.store, writer, region, self.hub.engine.state.namer
                )
            try:
                while not self.holdings[region].step(self.store.regions.head()):
                    pass
            except FencedError:
                self.drop(region)
                await self.read_on(region)

    def drop(self, region):
        if holding := self.holdings.pop(region, None):
            holding.writer.close()

    async def relay(self):
        for news in self.store.regions.news():
            self.hub.relay(entries.Relayed(self.now, *news))
        await self.hub.stored()

    async def catch_up(self):
        self.tell(entries.Entry)
        await self.read_on(*self.hub.engine.heard)
        await self.relay()

    async def disturb(self):
        if self.is_new_version:
            await self.hub.stored()
        self.is_new_version = False
        roll, regions = self.chance.random(), list(self.hub.engine.heard)
        if roll < 0.3 and regions:
            await self.read_on(self.chance.choice(regions))
        elif roll < 0.45:
            await self.relay()
        elif roll < 0.5 and regions:
            self.drop(self.chance.choice(regions))
        elif roll < 0.52:
            await self.kill_hub()
            self.start_hub()


def play(folder, seed, story):
    async def playing():
        folder.mkdir()
        with contextlib.closing(Store(folder)) as store:
            twins = Twins(store, folder, random.Random(seed))
            try:
                await twins.hub.stored()
                return await story(twins)
            finally:
                await twins.kill_hub()
                for region in list(twins.holdings):
                    twins.drop(region)

    return asyncio.run(playing())


@pytest.mark.parametrize("seed", range(8))
def test_any_story_gives_the_same_incidents_and_pages(tmp_path_factory, seed):
    async def story(t):
        for _ in range(150):
            meddle(t.at(t.now - START + t.chance.choice([0, 0.5, 0.5, 3, 3, 15, 400])), t.chance)
            await t.disturb()
        await t.catch_up()
        assert sorted(t.notices) == sorted(t.world.notices)
        for vendor in t.world.results:
            whole, shared = (
                sorted((it.incident, it.failure, it.rank) for it in engine.open_results(vendor))
                for engine in (t.world.engine, t.hub.engine)
            )
            assert shared == whole
        for vendor, node in list(t.world.engine.state.intake.nodes):
            t.tell(entries.Forgotten, vendor, node, "me")
        await t.at(t.now - START + 10_000).catch_up()
        stored = {it["id"]: it for it in t.store.archive.search(Search())}
        assert [stored[it["id"]] for it in t.incidents] == t.incidents
        assert (len(t.notices), list(t.hub.engine.state.board)) == (len(t.world.notices), [])
        assert len(t.incidents) > 5

    play(tmp_path_factory.getbasetemp() / f"story-{seed}", seed, story)


def test_a_cause_explains_a_symptom_though_nobody_holds_its_region(tmp_path):
    async def story(t):
        t.set("east", "power.0", "power.1").set("span", *CUT).at(30).tell(entries.Entry)
        await t.read_on("c")
        await t.relay()
        (symptom,) = t.hub.engine.state.board
        assert t.notices == []
        await t.catch_up()
        assert [(it.kind, it.subject) for it in t.notices] == [("page", symptom.cause)]

    play(tmp_path / "store", 0, story)


def test_a_keyframe_has_every_region_and_retention_waits_for_the_slowest(tmp_path):
    async def story(t):
        t.set("east", "power.0").set("spur", *CUT).at(100).tell(entries.Entry)
        await t.read_on("a", "b")
        t.store.expire(before=t.now + 1)
        assert History(t.store.archive, since=t.now).records() == []
        await t.read_on("c")
        t.store.expire(before=t.now + 1)
        records = History(t.store.archive, since=t.now).records()
        assert {scope for scope, it in records if "incidents" in it} == {"east", "spur"}

    play(tmp_path / "store", 0, story)


def test_shares_are_even_and_the_active_replica_gets_the_smallest():
    standing = {
        f"replica/{it}": Held(it, json.dumps({"active": it == "a"})) for it in ("a", "b", "c")
    }
    assert [share_of(it, 5, standing) for it in "abcd"] == [1, 2, 2, 0]
