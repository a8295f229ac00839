"""A folder that holds a whole federation: `federation.yaml` and each vendor's `VENDOR.yaml`."""

import logging
import os
from functools import cached_property
from pathlib import Path

from coordinator.classifier.namer import Namer, models_of
from coordinator.classifier.progress import bars
from coordinator.engine.intake import SetAside
from coordinator.federation import Federation
from coordinator.federation.model import FILE_NAME, file_in
from corrobit.config import keyword
from corrobit.errors import InputError
from corrobit.text import require, suggest
from simulations.examples import EXAMPLES
from vendor_node.inventory import Inventory
from vendor_node.settings import NodeSettings

log = logging.getLogger(__name__)

_MAX_WARNINGS = 10


class Folder:
    def __init__(self, path: Path):
        """`path` may also be the name of an example that comes with Corrobit."""
        if not path.exists() and len(path.parts) == 1:
            examples = sorted(file.parent.name for file in EXAMPLES.glob(f"*/{FILE_NAME}"))
            if path.name not in examples:
                raise InputError(f"is no folder or example. {suggest(path.name, examples)}", path)
            path = EXAMPLES / path
        self.path = file_in(path).parent
        self.federation = Federation.load(path)
        self.nodes: dict[str, NodeSettings] = {}
        """By vendor. A vendor without a file has no node, and its bits stay unknown."""
        for vendor, width in self.federation.layout.widths.items():
            if (file := self._file(vendor)).exists():
                settings = self.nodes[vendor] = NodeSettings.load(file)
                if settings.vendor.lower() != vendor:
                    raise InputError(f'is for "{settings.vendor}". Write vendor: {vendor}', file)
                settings.check_width(width)

    @cached_property
    def inventories(self) -> dict[str, Inventory]:
        return {vendor: settings.read_inventory() for vendor, settings in self.nodes.items()}

    @cached_property
    def namer(self) -> Namer:
        """It shares the models of `corrobit train` and `serve`, but makes no folder for them."""
        models = models_of(self.federation)
        with bars() as progress:
            kept = models if os.access(models, os.W_OK) else None
            return Namer.for_federation(self.federation, kept, progress=progress)

    def vendor(self, written: str) -> str:
        """The vendor that a person named, which must have a node."""
        vendor = require("vendor", keyword(written), self.federation.layout.widths)
        if vendor not in self.nodes:
            raise InputError("does not exist. Add the vendor's node file.", self._file(vendor))
        return vendor

    def warn_of(self, set_aside: list[tuple[str, SetAside]]) -> None:
        """As a live coordinator would, say which changes could not be used."""
        for vendor, change in set_aside[:_MAX_WARNINGS]:
            message = "%s's inventory has the scope %r, which the federation lacks: it is set aside"
            log.warning(message, vendor, change.scope)

    def _file(self, vendor: str) -> Path:
        return self.path / f"{vendor}.yaml"
