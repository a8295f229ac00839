"""The devices and components that some recordings name and an inventory lacks."""

import csv
import glob
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from corrobit.cli import printable
from vendor_node.inventory import Inventory
from vendor_node.monitor import Monitor
from vendor_node.recordings import play
from vendor_node.recordings.logs import device_of, records
from vendor_node.settings import NodeSettings
from vendor_node.syslog import Parser

MAX_ROWS = 1_000_000


def lacking(
    settings: NodeSettings, logs: Sequence[Path], readings: Sequence[Path]
) -> Counter[tuple[str, str]]:
    """How often the detectors met each. The inventory's file may be missing or empty as yet."""
    file = settings.inventory
    begun = file and file.exists() and file.stat().st_size
    monitor = Monitor(settings, inventory=None if begun else Inventory([]))
    monitor.counters.listed = MAX_ROWS
    for _ in play(monitor, logs, readings):
        pass
    return monitor.counters.missing


def lacking_live(node_file: Path) -> Counter[tuple[str, str]]:
    """What a running node has met, which is the only way to learn what its polls name."""
    from vendor_node.live import control

    missing = control.ask(control.state_of(node_file), "status")["missing"]
    return Counter({(it["device"], it["component"]): it["count"] for it in missing})


def hosts(logs: Iterable[Path]) -> Counter[tuple[str, str]]:
    """With no detectors to name components, every device that has a line."""
    found: Counter[tuple[str, str]] = Counter()
    parser = Parser()
    for path in logs:
        written = Counter(host for time, _, host, _ in records(path, parser) if host or time)
        for host, count in written.items():
            found[host.decode(errors="replace") if host else device_of(path), ""] += count
    return found


def print_rows(pairs: Iterable[tuple[str, str]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["device", "component", "scope"])
    writer.writerows([_cell(device), _cell(component), ""] for device, component in pairs)


def _cell(name: str) -> str:
    """A glob for just this name, which neither a spreadsheet nor a terminal will act on."""
    text = glob.escape(name)
    if not text.isprintable():
        text = "".join(char if char == printable(char) else "?" for char in text)
    return f"[{text[0]}]{text[1:]}" if text.startswith(("=", "+", "-", "@", "#")) else text
