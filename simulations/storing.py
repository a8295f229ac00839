"""Keeping a simulation's entries as a journal, so that it can be calibrated on and backtested."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from coordinator.engine import entries
from coordinator.federation import Federation
from coordinator.store import Store, Transaction, database, rows
from corrobit.errors import InputError

_ENTRIES_PER_COMMIT = 10_000


@contextlib.contextmanager
def storing(folder: Path, federation: Federation) -> Iterator[Callable[[entries.Entry], None]]:
    """Gives the function that takes each entry. The store appears whole, or not at all."""
    target = folder / database.FILE_NAME
    if folder.resolve() == federation.settings.state.resolve():
        raise InputError("is the coordinator's own state folder. Name another.", folder)
    if target.exists():
        raise InputError("holds a store already. Name another folder, or delete this one.", folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".storing-") as scratch:
        with contextlib.closing(Store(Path(scratch))) as store:
            store.claim()
            waiting, position = Transaction(), 0

            def append(entry: entries.Entry) -> None:
                nonlocal position
                if not position:
                    position = 1
                    version = entries.Adopted(entry.time, federation.to_json())
                    waiting.journal.append(rows.of_entry(position, version))
                position += 1
                waiting.journal.append(rows.of_entry(position, entry))
                if len(waiting.journal) >= _ENTRIES_PER_COMMIT:
                    store.write(waiting)
                    waiting.journal.clear()

            yield append
            store.write(waiting)
        (Path(scratch) / database.FILE_NAME).rename(target)
