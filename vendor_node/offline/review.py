"""What is valid in a node file, but is unlikely to do what its author meant."""

import fnmatch
from collections.abc import Iterator

from corrobit.text import suggest
from vendor_node.detectors.base import Detector, LineDetector, ReadingDetector
from vendor_node.inventory import Inventory, is_glob
from vendor_node.matching.patterns import GROUPS, groups, needs
from vendor_node.settings import NodeSettings


def doubts(settings: NodeSettings, inventory: Inventory) -> Iterator[str]:
    if settings.detectors and not inventory.rows:
        yield f"{settings.inventory}: has no rows, so no bit can leave. `discover` prints some."
    for name in settings.timezones:
        if not inventory.knows(name):
            yield f'{settings.path}: timezones: "{name}" is not in the inventory.'
    review = _Review(settings, inventory)
    for name, detector in settings.detectors.items():
        for doubt in review.of(name, detector):
            yield str(settings.error(name, f'"{name}" {doubt}'))


class _Review:
    def __init__(self, settings: NodeSettings, inventory: Inventory):
        rows = inventory.rows
        self._used = {it for name in settings.bits().values() for it in settings.behind(name)}
        self._products = {source.feeds for source in settings.sources}
        offers = [source.offers() for source in settings.sources if source.feeds == "readings"]
        self._metrics = set() if None in offers else {m.lower() for it in offers for m in it or ()}
        """Empty unless every one is known."""
        globbed = any(is_glob(row.device) for row in rows)
        self._devices = [] if globbed else [device.lower() for device in inventory.devices]
        """Empty unless every one is known."""
        self._only_parts = bool(rows) and all(row.component.strip("*") for row in rows)

    def of(self, name: str, detector: Detector) -> Iterator[str]:
        if name not in self._used:
            yield "has no bit and feeds no detector that has one. Give it a `bit`."
        for glob in detector.devices if self._devices else ():
            if not fnmatch.filter(self._devices, glob.lower()):
                yield f'is for "{glob}", which fits nothing in the inventory\'s column `device`.'
        if isinstance(detector, ReadingDetector):
            yield from self._of_readings(detector)
        elif isinstance(detector, LineDetector):
            yield from self._of_lines(detector)

    def _of_readings(self, detector: ReadingDetector) -> Iterator[str]:
        if self._products == {"lines"}:
            yield "needs readings, and no source gives any. Add one."
        for metric in detector.inputs() if self._metrics else ():
            if metric.lower() not in self._metrics:
                hint = suggest(metric, sorted(self._metrics))
                yield f'reads "{metric}", which no source gives. {hint}'

    def _of_lines(self, detector: LineDetector) -> Iterator[str]:
        if self._products == {"readings"}:
            yield "needs log lines, and no source gives any. Add one."
        if not all(map(needs, detector.patterns())):
            fix = "Add a word to it."
            yield f"has a pattern with no fixed text, which is tried on every line. {fix}"
        captures = [groups(pattern) for pattern in detector.patterns()]
        whole = [captured for captured in captures if b"component" not in captured]
        if idle := [it.decode() for each in whole for it in each if it.decode() not in GROUPS]:
            yield f'captures "{idle[0]}", which means nothing. Call a port "component".'
        if whole and self._only_parts:
            fix = "Capture (?P<component>...), or add rows with an empty component."
            yield f"is about whole devices, but the inventory lists only components. {fix}"
