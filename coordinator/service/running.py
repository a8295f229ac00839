"""The version of the federation that the database runs under, with its model trained."""

import threading

from coordinator.classifier.namer import Namer, models_of
from coordinator.federation import Federation
from coordinator.store import Store, database
from corrobit.errors import InputError


class Running:
    """Any thread may ask. Kept ready, so that neither a takeover nor a region waits for it."""

    def __init__(self, file: Federation):
        self._file, self._lock = file, threading.RLock()
        self._store: Store | None = None
        self._latest: tuple[int, Namer] | None = None

    @property
    def is_ready(self) -> bool:
        return self._latest is not None

    @property
    def store(self) -> Store:
        with self._lock:
            self._store = self._store or Store(database.place_of(self._file.settings))
            return self._store

    def namer(self) -> Namer:
        with self._lock:
            version = self.store.version
            if self._latest is None or self._latest[0] != version:
                self._latest = version, Namer.for_federation(self._read(), models_of(self._file))
            return self._latest[1]

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _read(self) -> Federation:
        stored, local = self.store.federation(), self._file.settings.state / database.FILE_NAME
        if stored is None and local.exists():
            message = "holds this federation, and `database:` does not. Run `corrobit migrate`."
            raise InputError(message, local)
        is_the_file = stored is None or stored == self._file.to_json()
        return self._file if is_the_file else Federation.from_json(stored or "")
