"""When the next commit starts."""

import asyncio

# A commit costs as much as a thousand changes, so under load each should carry several thousand.
_LINGER_SECONDS = 0.015


class Cue:
    def __init__(self) -> None:
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    def give(self, patient: bool = False) -> None:
        """There is something to commit. If `patient`, it may wait a moment for company."""
        if not patient:
            self._due.set()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._due.set)

    async def take(self) -> None:
        await self._due.wait()
        self._due.clear()
        if self._timer:
            self._timer.cancel()
            self._timer = None
