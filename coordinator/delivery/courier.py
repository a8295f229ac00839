"""All the receivers that the federation's file names, each with its queue."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Sequence

import aiohttp

from coordinator.delivery.alertmanager import Alertmanager
from coordinator.delivery.queue import Finish, Queue
from coordinator.delivery.receiver import DeliveryError, Receiver, Sender, Vitals
from coordinator.delivery.settings import DeliverySettings
from coordinator.delivery.webhook import Webhook
from coordinator.engine import Notice
from corrobit.times import format_time

_TIMEOUT_SECONDS = 10


class Courier:
    def __init__(self, finish: Finish, undelivered: Iterable[tuple[str, Notice]], vitals: Vitals):
        self.queues: dict[str, Queue] = {}
        self._finish, self._vitals = finish, vitals
        self._http = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(_TIMEOUT_SECONDS), cookie_jar=aiohttp.DummyCookieJar()
        )
        self._unclaimed = list(undelivered)
        """Notices for a receiver that the file does not name now. They wait for it to return."""
        self._changed = asyncio.Event()

    @property
    def receivers(self) -> list[str]:
        return list(self.queues)

    def stranded(self) -> Counter[str]:
        """How many notices wait for each receiver that the file no longer names."""
        return Counter(receiver for receiver, _ in self._unclaimed)

    def prepare(
        self, federation: str, settings: DeliverySettings, standing: Sequence[Notice]
    ) -> dict[str, Receiver]:
        """The receivers that these settings describe. A fault in them shows here, not in `use`."""
        sender = Sender(federation, settings.link, self._http, self._vitals)
        return {
            **{it.name: Alertmanager(it, sender, standing) for it in settings.alertmanager},
            **{it.name: Webhook(it, sender) for it in settings.webhooks},
        }

    def use(self, receivers: dict[str, Receiver]) -> None:
        waiting = self._unclaimed + [
            (name, notice)
            for name, queue in self.queues.items()
            for notice in queue.pending.values()
        ]
        self.queues = {name: Queue(name, it, self._finish) for name, it in receivers.items()}
        self._unclaimed = []
        for receiver, notice in waiting:
            self.post(receiver, notice)
        self._changed.set()

    def post(self, receiver: str, notice: Notice) -> None:
        if receiver in self.queues:
            self.queues[receiver].put(notice)
        else:
            self._unclaimed.append((receiver, notice))

    async def run(self) -> None:
        while True:
            self._changed.clear()
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(queue.run()) for queue in self.queues.values()]
                await self._changed.wait()
                for task in tasks:
                    task.cancel()

    async def close(self) -> None:
        await self._http.close()

    async def test(self, by: str) -> dict[str, str | None]:
        """Send every receiver a test page, once. Each maps to its error, or to None."""
        subject, now = f"test-{secrets.token_hex(4)}", time.time()
        details = {"opened": format_time(now), "by": by}
        title = f"A test page from {by}"
        notice = Notice(subject, "page", "test", subject, now, "critical", title, details)

        async def attempt(queue: Queue) -> tuple[str, str | None]:
            try:
                await queue.receiver.send([notice])
            except DeliveryError as error:
                return queue.name, str(error)
            return queue.name, None

        return dict(await asyncio.gather(*map(attempt, self.queues.values())))
