"""What is valid in a node file, but is unlikely to do what its author meant."""

import fnmatch
from collections.abc import Iterator

from vendor_node.detectors.base import LineDetector, ReadingDetector
from vendor_node.inventory import Inventory, is_glob
from vendor_node.matching.patterns import GROUPS, groups, needs
from vendor_node.settings import NodeSettings


def doubts(settings: NodeSettings, inventory: Inventory) -> Iterator[str]:
    if settings.detectors and not inventory.rows:
        yield f"{settings.inventory}: has no rows, so no bit can leave. `discover` prints some."
    for name in settings.timezones:
        if not inventory.knows(name):
            yield f'{settings.path}: timezones: "{name}" is not in the inventory.'
    used = {it for name in settings.bits().values() for it in settings.behind(name)}
    for name in settings.detectors:
        for doubt in _about(name, settings, inventory, used):
            yield str(settings.error(name, f'"{name}" {doubt}'))


def _about(
    name: str, settings: NodeSettings, inventory: Inventory, used: set[str]
) -> Iterator[str]:
    detector = settings.detectors[name]
    products = {source.feeds for source in settings.sources}
    if name not in used:
        yield "has no bit and feeds no detector that has one. Give it a `bit`."
    # A glob in the inventory may stand for any device.
    if inventory.rows and not any(is_glob(row.device) for row in inventory.rows):
        listed = [device.lower() for device in inventory.devices]
        for glob in detector.devices:
            if not fnmatch.filter(listed, glob.lower()):
                yield f'is for "{glob}", which fits nothing in the inventory\'s column `device`.'
    if isinstance(detector, ReadingDetector) and products == {"lines"}:
        yield "needs readings, and no source gives any. Add one."
    if not isinstance(detector, LineDetector):
        return
    if products == {"readings"}:
        yield "needs log lines, and no source gives any. Add one."
    if not all(map(needs, detector.patterns())):
        yield "has a pattern with no fixed text, which is tried on every line. Add a word to it."
    for captured in map(groups, detector.patterns()):
        idle = [it.decode() for it in captured if it.decode() not in GROUPS]
        if idle and b"component" not in captured:
            yield f'captures "{idle[0]}", which means nothing. Call a port "component".'
            break
    whole = any(b"component" not in groups(pattern) for pattern in detector.patterns())
    if whole and inventory.rows and all(row.component.strip("*") for row in inventory.rows):
        fix = "Capture (?P<component>...), or add rows with an empty component."
        yield f"is about whole devices, but the inventory lists only components. {fix}"
