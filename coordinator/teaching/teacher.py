"""Lessons and rollbacks on a running coordinator. The slow steps run off the event loop."""

import asyncio
import functools
import threading

from coordinator.engine import Summary
from coordinator.federation import Federation
from coordinator.federation.editing import Editor
from coordinator.service.coordinator import Coordinator, Edit
from coordinator.teaching import lessons, versions
from coordinator.teaching.lessons import Lesson
from coordinator.teaching.preview import Interruptible, Preview, preview
from coordinator.teaching.versions import Version, Versions
from corrobit.errors import InputError, UnavailableError
from corrobit.times import parse_time

_PREVIEW_SECONDS = 100


class Teacher:
    def __init__(self, coordinator: Coordinator):
        self._coordinator = coordinator
        self._versions = Versions(coordinator.archive)
        self._previewing = asyncio.Lock()

    async def preview(self, lesson: Lesson, example: Summary, over: float) -> Preview:
        """Replay the last `over` seconds, and further back if the example lies there."""
        if self._previewing.locked():
            raise UnavailableError("Another preview is running. Try again in a moment.")
        coordinator, stop = self._coordinator, threading.Event()
        since = min(coordinator.recorder.now() - over, parse_time(example["opened"]))

        def replay() -> Preview:
            before = coordinator.engine.state.namer
            _, after = coordinator.draft(self._edit(lesson, example))
            history = Interruptible(coordinator.archive, since, stop)
            return preview(history, before, after, lesson.name, example)

        async with self._previewing:
            try:
                return await asyncio.wait_for(asyncio.to_thread(replay), _PREVIEW_SECONDS)
            except TimeoutError:
                raise InputError(
                    f"The preview takes over {_PREVIEW_SECONDS} s. Replay a shorter time from a "
                    "recent example, or use `corrobit teach --no-preview`."
                ) from None
            finally:
                stop.set()

    async def teach(self, lesson: Lesson, example: Summary, by: str) -> Version:
        text = f"taught {lesson.name} from incident {example['id']}"
        await self._coordinator.change(self._edit(lesson, example), by, text)
        return (await self.versions())[0]

    async def roll_back(self, number: int, by: str) -> Version:
        stored = await asyncio.to_thread(self._versions.all)
        if not 1 <= number <= len(stored):
            raise InputError(f"There is no version {number}. Pick one from 1 to {len(stored)}.")
        edit = functools.partial(versions.restore, settings=stored[number - 1].settings)
        if not await self._coordinator.change(edit, by, f"rolled back to version {number}"):
            raise InputError(f"Version {number} says the same as the one in force.")
        return (await self.versions())[0]

    async def versions(self) -> list[Version]:
        """The one in force first."""
        return [it.view for it in reversed(await asyncio.to_thread(self._versions.all))]

    def _edit(self, lesson: Lesson, example: Summary) -> Edit:
        def edit(editor: Editor, running: Federation) -> None:
            if (scope := running.scopes.get(example["scope"])) is None:
                raise InputError(f"{example['scope']} is no scope now. Pick another example.")
            lessons.write(editor, lesson, scope.kind, self._versions.unused_id(), running)

        return edit
