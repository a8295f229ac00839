"""The running parts, held together, and the reload that reaches them all."""

import asyncio
import logging
from pathlib import Path

from coordinator.classifier.findings import Level, findings
from coordinator.classifier.namer import Namer, models_of
from coordinator.delivery.courier import Courier
from coordinator.engine import Effects
from coordinator.federation import Federation
from coordinator.service.nodes import Nodes
from coordinator.service.recorder import Recorder
from coordinator.service.site import Site
from coordinator.store import Store

log = logging.getLogger(__name__)

_FIXED_AT_START = ("listen", "http", "tls", "state")
_LOGGED_NOTICES_PER_COMMIT = 20


class Coordinator:
    def __init__(self, path: Path, federation: Federation, site: Site, store: Store):
        self.path, self.site, self.archive = path, site, store.archive
        self._models = models_of(federation)
        self.recorder = Recorder(store, federation, self._models)
        self.engine = self.recorder.engine
        self.nodes = Nodes(self.recorder, store.archive, plaintext=site.credentials is None)
        self.courier = Courier(self.recorder.finish, store.undelivered())
        self.started = self.recorder.now()
        self.recorder.listeners.append(_log_notices)
        self._reloading = asyncio.Lock()
        _warn_of_mistakes(federation)

    def start_delivery(self) -> None:
        federation, standing = self.engine.federation, self.engine.standing_pages()
        self.courier.use(
            self.courier.prepare(federation.name, federation.settings.delivery, standing)
        )

    async def reload(self) -> None:
        """Read the file again. If anything in it is wrong, this raises and nothing changes."""
        async with self._reloading:
            federation = await asyncio.to_thread(Federation.load, self.path)
            namer = await asyncio.to_thread(Namer.for_federation, federation, self._models)
            await asyncio.to_thread(_warn_of_mistakes, federation)
            old, new = self.engine.federation.settings, federation.settings
            standing = self.engine.standing_pages()
            self.courier.use(self.courier.prepare(federation.name, new.delivery, standing))
            if federation.to_json() != self.engine.federation.to_json():
                self.recorder.adopt(federation, namer)
                self.nodes.federation_changed()
                await self.recorder.stored()
            for name in _FIXED_AT_START:
                if getattr(old, name) != getattr(new, name):
                    log.warning("`%s:` changed, which takes effect at the next start", name)
            log.info("reloaded the federation")


def _warn_of_mistakes(federation: Federation) -> None:
    if warnings := [it for it in findings(federation) if it.level is Level.WARNING]:
        log.warning("%s (1 of %d: see `corrobit check`)", warnings[0].message, len(warnings))


def _log_notices(effects: Effects) -> None:
    for notice in effects.notices[:_LOGGED_NOTICES_PER_COMMIT]:
        fields = {"subject": notice.subject, "kind": notice.kind, "severity": notice.severity}
        log.info("%s %s: %s", notice.kind, notice.subject, notice.title, extra=fields)
    if (more := len(effects.notices) - _LOGGED_NOTICES_PER_COMMIT) > 0:
        log.info("and %d more notices; `corrobit incidents` lists them", more)
