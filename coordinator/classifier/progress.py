"""How long work tells of its progress."""

import contextlib
from collections.abc import Callable, Iterator

Progress = Callable[[str, int, int], None]
"""Told a stage's name, the work done and the work in all."""


def quietly(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


@contextlib.contextmanager
def bars() -> Iterator[Progress]:
    """A `Progress` that draws a bar for each stage on standard error."""
    import rich.console
    import rich.progress

    display = rich.progress.Progress(
        console=rich.console.Console(stderr=True), redirect_stdout=False
    )
    stages: dict[str, rich.progress.TaskID] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            display.start()
            stages[stage] = display.add_task(stage)
        display.update(stages[stage], completed=done, total=total)

    try:
        yield show
    finally:
        if stages:
            display.stop()
