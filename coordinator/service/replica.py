"""One of several coordinators on PostgreSQL: it stands by, and leads while it has the lease."""

import asyncio
import contextlib
import json
import logging
import signal
from pathlib import Path

from coordinator.api.contact import Contact
from coordinator.api.standby import Standby
from coordinator.classifier.namer import Namer, models_of
from coordinator.federation import Federation
from coordinator.service.server import Signals, lead
from coordinator.service.site import Site
from coordinator.service.tenure import Tenure
from coordinator.store import FencedError, Store, database
from coordinator.store.lease import Lease
from corrobit.errors import CorrobitError, InputError, UnavailableError

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_WARM_EVERY_SECONDS = 10
_PAUSE_AFTER_LEADING = 0.5


class Replica:
    def __init__(self, path: Path, federation: Federation, site: Site, signals: Signals):
        self._path, self._federation, self._site, self._signals = path, federation, site, signals
        self._url = federation.settings.database or ""
        self._lease = Lease(self._url)
        self._store: Store | None = None
        self._warm_for: int | None = None
        self._resumes = False
        """Whether a federation was running before this replica's turn. That one then goes on."""

    async def run(self) -> None:
        try:
            while await self._stand_by() and not await self._lead():
                self._resumes = True
                self._read_file()
                await asyncio.sleep(_PAUSE_AFTER_LEADING)
        finally:
            self._lease.close()
            if self._store:
                self._store.close()

    async def _lead(self) -> bool:
        """True if told to stop, or False if the lease or the database was lost."""
        site = self._site
        try:
            with Tenure.of(self._lease, site.state) as tenure:
                await lead(self._path, self._federation, site, self._signals, tenure, self._resumes)
        except (FencedError, UnavailableError) as error:
            log.warning("no longer active: %s", error)
            return False
        return True

    async def _stand_by(self) -> bool:
        """True once the lease is ours, or False if told to stop."""
        standby = Standby(self._site)
        serving = asyncio.create_task(standby.listener.run())
        warming = asyncio.create_task(self._keep_warm())
        try:
            while True:
                try:
                    if await asyncio.to_thread(self._poll, standby):
                        return True
                except UnavailableError as error:
                    self._announce(standby, None, str(error))
                with contextlib.suppress(TimeoutError):
                    if await asyncio.wait_for(self._signals.get(), _POLL_SECONDS) != signal.SIGHUP:
                        return False
                    self._read_file()
        finally:
            warming.cancel()
            standby.listener.stop()
            await serving
            Contact.remove(self._site.state)

    def _poll(self, standby: Standby) -> bool:
        if self._warm_for is None:
            self._warm_up()
        if self._lease.take():
            return True
        self._resumes = True
        written = self._lease.contact()
        self._announce(standby, Contact(**json.loads(written)) if written else None, None)
        return False

    async def _keep_warm(self) -> None:
        while True:
            await asyncio.sleep(_WARM_EVERY_SECONDS)
            if self._warm_for is not None:
                with contextlib.suppress(UnavailableError):
                    await asyncio.to_thread(self._warm_up)

    def _warm_up(self) -> None:
        """Have the running version's model trained, so that a takeover need not wait for it."""
        store = self._store = self._store or Store(self._url)
        if (version := store.version) == self._warm_for:
            return
        local = self._site.state / database.FILE_NAME
        if not version and local.exists():
            message = "holds this federation, and `database:` does not. Run `corrobit migrate`."
            raise InputError(message, local)
        stored = store.federation()
        running = Federation.from_json(stored) if stored else self._federation
        Namer.for_federation(running, models_of(self._federation))
        self._warm_for = version

    def _announce(self, standby: Standby, active: Contact | None, problem: str | None) -> None:
        if (active, problem) == (standby.active, standby.problem):
            return
        standby.active, standby.problem = active, problem
        if active:
            log.info("standing by for the active replica at %s", active.console)
            # Commands that are run here then reach the active replica.
            authority = self._site.credentials.authority.decode() if self._site.credentials else ""
            active._replace(url=active.console, authority=authority).write(self._site.state)
        elif problem:
            log.error("waiting for the database: %s", problem)
            Contact(standby.listener.local_url, "none", "").write(self._site.state)

    def _read_file(self) -> None:
        try:
            self._federation = Federation.load(self._path)
        except CorrobitError as error:
            log.error("the file's old settings stay in force: %s", error)
