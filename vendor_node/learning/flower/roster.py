"""Asking the sites, and going on without those that do not answer."""

import logging
import time
from collections import Counter
from collections.abc import Iterable

from flwr.app import Message, RecordDict
from flwr.serverapp import Grid

from corrobit.errors import UnavailableError
from corrobit.times import format_duration

log = logging.getLogger(__name__)

# Flower offers no way to wait for a reply but to ask again, and itself asks every 3 s.
_POLL_SECONDS = 0.25


class Roster:
    """A site that is late costs one wait: it is not asked again until it has answered."""

    def __init__(self, grid: Grid, least: int, patience: float):
        self.least = least
        self.names: dict[int, str] = {}
        """The sites that take part, by node id."""
        self.missed: Counter[int] = Counter()
        self._grid, self._patience = grid, patience
        self._overdue: dict[str, int] = {}

    def gather(self, expected: int) -> None:
        deadline = time.monotonic() + self._patience
        expected = max(expected, self.least)
        log.info("waiting for %d sites", expected)
        while len(list(self._grid.get_node_ids())) < expected and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self.names = {node: f"node {node}" for node in self._grid.get_node_ids()}
        if len(self.names) < expected:
            log.warning("only %d of %d sites are connected", len(self.names), expected)

    def available(self) -> list[int]:
        if self._overdue:
            for reply in self._grid.pull_messages(self._overdue):
                del self._overdue[reply.metadata.reply_to_message_id]
        sites = (self.names.keys() & self._grid.get_node_ids()) - {*self._overdue.values()}
        self._require(len(sites))
        return sorted(sites)

    def ask(self, kind: str, content: RecordDict) -> dict[int, RecordDict]:
        messages = [Message(content, site, kind) for site in self.available()]
        replies = self.send_and_receive(messages)
        self._require(len(replies))
        return {reply.metadata.src_node_id: reply.content for reply in replies}

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> list[Message]:
        """As `Grid`'s, with only the replies that are no errors."""
        messages = list(messages)
        sites = [message.metadata.dst_node_id for message in messages]
        waiting = dict(zip(self._grid.push_messages(messages), sites, strict=True))
        deadline, replies = time.monotonic() + (timeout or self._patience), []
        while True:
            for reply in self._grid.pull_messages(waiting):
                site = waiting.pop(reply.metadata.reply_to_message_id)
                if reply.has_error():
                    log.warning("going on without %s: %s", self.names[site], reply.error.reason)
                else:
                    replies.append(reply)
            connected = set(self._grid.get_node_ids())
            if connected.isdisjoint(waiting.values()) or time.monotonic() > deadline:
                break
            time.sleep(_POLL_SECONDS)
        for site in waiting.values():
            late = f"no answer in {format_duration(self._patience)}"
            cause = late if site in connected else "it has left"
            log.warning("going on without %s: %s", self.names[site], cause)
        self._overdue |= waiting
        self.missed.update(self.names.keys() - {reply.metadata.src_node_id for reply in replies})
        return replies

    def _require(self, count: int) -> None:
        if count < self.least:
            raise UnavailableError(
                f"too few sites answer: {count}, where {self.least} are needed. Start "
                "`corrobit-node federate site` at the others, or see their logs, and train again."
            )
