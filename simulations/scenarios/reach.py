"""The scopes that a scenario reaches.

Each scenario starts afresh. Setting up every quiet scope of a large network for it would take far
longer than playing it, and bits that stay 0 change no incident.
"""

import copy
import time
from collections.abc import Sequence

from simulations.folder import Folder
from simulations.scenarios.file import Step
from vendor_node.inventory import Inventory
from vendor_node.monitor import Monitor
from vendor_node.observations import Reading


def inventories_for(steps: Sequence[Step], folder: Folder) -> dict[str, Inventory]:
    """Each vendor's, narrowed to the scopes that any vendor's lines and readings reach."""
    detectors = [it for node in folder.nodes.values() for it in node.detectors.values()]
    # A gate may be 1 where nothing has happened, and a model is slow to load once more.
    if any(it.operands() or it.asks for it in detectors):
        return folder.inventories
    now, reached = time.time(), set[str]()
    for vendor, whole in folder.inventories.items():
        monitor = Monitor(folder.nodes[vendor], inventory=_Scout(whole, reached))
        # This also reaches each device from which a line is expected.
        monitor.up("lines", "lines", now)
        for step in steps:
            if step.action is None and folder.vendor(step.vendor or "") == vendor:
                show(monitor, step, now)
    narrowed = {vendor: copy.copy(whole) for vendor, whole in folder.inventories.items()}
    for it in narrowed.values():
        it.devices_at = {id: it.devices_at[id] for id in sorted(reached) if id in it.devices_at}
    return narrowed


def show(monitor: Monitor, step: Step, now: float) -> None:
    if it := step.reading:
        reading = Reading(now, it.device, it.component, it.metric, it.value)
        monitor.readings("readings", [reading], now)
    else:
        monitor.lines("lines", f"{step.line}\n".encode(), now)


class _Scout(Inventory):
    """Notes the scopes that it is asked for, and gives none."""

    def __init__(self, whole: Inventory, reached: set[str]):
        vars(self).update(vars(whole), devices_at={})
        self._reached = reached

    def locate(self, device: str, component: str) -> tuple[str, tuple[str, ...]]:
        component, scopes = super().locate(device, component)
        self._reached.update(scopes)
        return component, ()
