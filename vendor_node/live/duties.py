"""Carrying out actions. Each has its own queue on disk, so a slow one holds up no other.

A log line or a command is struck off before it starts, so it never happens twice. A webhook is
struck off once it is answered, and each try carries the same `Idempotency-Key`.
"""

import asyncio
import json
import logging
import os
import signal
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

from corrobit.errors import CorrobitError, RefusedError, UnavailableError
from corrobit.files import for_owner
from corrobit.times import format_time
from vendor_node.live.actions import ActionEntry
from vendor_node.live.notices import Notice
from vendor_node.live.state import State
from vendor_node.tasks import Crew, doze

log = logging.getLogger(__name__)

MAX_WAITING = 100_000
_RETRY_PAUSES = (0.5, 2, 5, 15, 30, 60, 120, 300, 300)
_STANDARD_ERROR = 2
_LINES_AT_ONCE = 200  # Striking off takes a disk sync, which is far slower than a log line.


class Duties:
    def __init__(self, state: State, folder: Path, crew: Crew):
        """Commands run in `folder`."""
        self._state, self._db, self._folder, self._crew = state, state.db, folder, crew
        self.counts = Counter(done=0, failed=0, dropped=0)
        self._actions: dict[str, ActionEntry] = {}
        self._workers: dict[str, asyncio.Event] = {}
        self._running = 0

    @property
    def waiting(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM duties").fetchone()[0])

    @property
    def busy(self) -> bool:
        return self._running > 0

    def configure(self, actions: Sequence[ActionEntry]) -> None:
        self._actions = {action.key: action for action in actions}
        query = "DELETE FROM duties WHERE action NOT IN (SELECT value FROM json_each(?))"
        self.counts["dropped"] += self._db.execute(query, [json.dumps([*self._actions])]).rowcount
        for key in self._actions.keys() - self._workers.keys():
            self._workers[key] = asyncio.Event()
            self._crew.start(self._work(key))

    def add(self, notice: Notice, before: Notice | None, cursor: int, now: float) -> None:
        """Queue what the news calls for, in the state's open transaction."""
        for key, action in self._actions.items():
            if event := action.event(notice, before):
                head = {"key": f"{notice.incident}-{cursor}", "time": format_time(now)}
                self._queue(key, head | {"event": event} | asdict(notice))

    def announce(self, question: dict[str, Any]) -> None:
        """Queue a learned detector's question for the actions that are `on: question`."""
        head = {"key": str(uuid4()), "event": "question"}
        for key, action in self._actions.items():
            if "question" in action.on:
                self._queue(key, head | question)

    def _queue(self, key: str, fields: dict[str, Any]) -> None:
        row = (key, json.dumps(fields))
        number = self._db.execute("INSERT INTO duties VALUES (NULL, ?, ?)", row).lastrowid
        query = "DELETE FROM duties WHERE number <= ? - ?"
        self.counts["dropped"] += self._db.execute(query, (number, MAX_WAITING)).rowcount
        self._workers[key].set()

    async def _work(self, key: str) -> None:
        query = "SELECT number, notice FROM duties WHERE action = ? ORDER BY 1 LIMIT ?"
        while action := self._actions.get(key):
            duties = self._db.execute(query, (key, _LINES_AT_ONCE if action.log else 1)).fetchall()
            if not duties:
                await doze(self._workers[key], None)
                continue
            self._running += 1
            if not action.webhook:
                self._strike_off(key, duties[-1][0])
            for _, notice in duties:
                await self._attempt(action, json.loads(notice))
            if action.webhook:
                self._strike_off(key, duties[-1][0])
            self._running -= 1
            await asyncio.sleep(0)
        del self._workers[key]

    def _strike_off(self, key: str, last: int) -> None:
        self._db.execute("DELETE FROM duties WHERE action = ? AND number <= ?", (key, last))
        self._state.commit()

    async def _attempt(self, action: ActionEntry, fields: dict[str, Any]) -> None:
        try:
            if action.log:
                _append(action.log, fields)
            elif action.command:
                await _run(action, fields, self._folder)
            else:
                await _keep_posting(action, fields)
            self.counts["done"] += 1
        except (CorrobitError, OSError, ValueError) as error:
            self.counts["failed"] += 1
            about = "incident" if "incident" in fields else "question"
            log.error("%s failed for %s %s: %s", action.name, about, fields[about], error)


def _append(path: Path, fields: dict[str, Any]) -> None:
    with open(path, "a", opener=for_owner) as file:
        file.write(json.dumps(fields) + "\n")


async def _run(action: ActionEntry, fields: dict[str, Any], folder: Path) -> None:
    process = await asyncio.create_subprocess_exec(
        *action.arguments(fields),
        stdin=asyncio.subprocess.PIPE,
        stdout=_STANDARD_ERROR,  # Standard output is for results alone.
        cwd=folder,
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(action.timeout):
            await process.communicate(json.dumps(fields).encode() + b"\n")
    except TimeoutError:
        raise RefusedError(f"it ran past its timeout of {action.timeout:g} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
    if process.returncode:
        raise RefusedError(f"it exited with {process.returncode}")


async def _keep_posting(action: ActionEntry, fields: dict[str, Any]) -> None:
    for pause in _RETRY_PAUSES:
        try:
            return await _post(action, fields)
        except UnavailableError as error:
            log.warning("%s: %s. Trying again in %g s.", action.name, error, pause)
            await asyncio.sleep(pause)
    return await _post(action, fields)


async def _post(action: ActionEntry, fields: dict[str, Any]) -> None:
    import aiohttp

    try:
        async with aiohttp.request(
            "POST",
            str(action.webhook),
            json=fields,
            headers=action.headers | {"Idempotency-Key": fields["key"]},
            timeout=aiohttp.ClientTimeout(action.timeout),
            allow_redirects=False,
        ) as response:
            status = response.status
    except (aiohttp.ClientError, TimeoutError) as error:
        # The error's own text may quote the URL.
        raise UnavailableError(f"no answer ({type(error).__name__})") from None
    if status >= 300:
        worth_a_retry = status >= 500 or status in (408, 429)
        raise (UnavailableError if worth_a_retry else RefusedError)(f"it answers {status}")
