"""A new version of the federation is adopted by one whole engine, and then shared out again.

So a scope that changes region takes its bits and incidents along. The hub does all of it, from
the store, and needs no word from the replicas that hold the regions.
"""

from collections.abc import Callable

from coordinator.engine import entries
from coordinator.engine.checkpoint import Record
from coordinator.engine.hub import Hub
from coordinator.service.follower import Follower
from coordinator.store import Store, Transaction, rows
from coordinator.store.regions import Progress
from coordinator.store.writer import fence_of


def gather(
    hub: Hub, store: Store, unstored: list[rows.Row], relay: Callable[[entries.Relayed], None]
) -> None:
    """Make the hub whole. `unstored` is the end of the journal, and has at least one row."""
    now, namer = hub.state.now, hub.state.namer
    records: list[Record] = []
    last_words = []
    for region, bit in hub.federation.regions.bits.items():
        follower = Follower(store, region, namer)
        # Read after the checkpoint, these reach at least as far as it does.
        for its_region, position, news in store.regions.news():
            if its_region == region:
                relay(entries.Relayed(now, region, position, news))
        follower.catch_up(hub.heard[region])
        follower.engine.news()
        follower.catch_up(unstored[0]["position"] - 1)
        rest = (row for row in unstored if row["position"] > follower.position)
        follower.apply((row["position"], rows.entry_for(bit, row)) for row in rest)
        if found := follower.engine.news():
            last_words.append(entries.Relayed(now, region, follower.position, found))
        records += (it for it in follower.engine.checkpoint(True) if it[0] in follower.engine.own)
    # Only now that no read can fail: a region's holder would not know to leave these unsaid.
    for entry in last_words:
        relay(entry)
    hub.gather(records)


def scatter(hub: Hub, position: int, transaction: Transaction) -> None:
    """Put each region's start in the commit that replaces the checkpoint."""
    transaction.region_checkpoint = [rows.of_region_record(*it) for it in hub.scatter(position)]
    transaction.regions = [Progress(it, position, position)._asdict() for it in hub.heard]
    # With its row in place, a claim that races the next such commit waits for it.
    transaction.marks += [{"name": fence_of(region), "value": ""} for region in hub.heard]
