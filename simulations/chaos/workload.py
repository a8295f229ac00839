"""A generated network whose logs are written as time passes."""

import heapq
import itertools
import json
import random
import threading
import time
from pathlib import Path

from corrobit.times import format_time

VENDORS = ("optical", "router")
_CUTS_PER_SECOND = 4
_BLIPS_PER_SECOND = 50
_QUIET_SCOPES = 200
_MOST_CUTS = 2400
_REGIONS = ("north", "east", "south", "west")
_SPANS_PER_DARK_SITE = 3
_TICK = 0.05

FEDERATION = {
    "name": "chaos",
    "vendors": {"optical": {"bits": 1}, "router": {"bits": 4}},
    "failures": {
        "cut": {
            "id": 1,
            "signatures": {"present": ["optical.0", "router.0", "router.1"], "within": 60},
            "explained_by": "dark",
        },
        "dark": {"id": 2, "signatures": {"present": ["router.3"]}},
    },
    "settle": 1,
    "flap": 3,
    # Faults that follow each other can keep one vendor's evidence back for this long.
    "silent_after": 120,
}
_ALARMS = [
    ("optical", "LOS", 0),
    ("router", "LINK", 0),
    ("router", "BGP", 1),
    ("router", "CRC", 2),
    ("router", "POWER", 3),
]


def write_files(folder: Path) -> None:
    """The scopes, and each vendor's file, inventory and empty log."""
    sites = {n: f"site-{n}" for n in range(0, _MOST_CUTS, _SPANS_PER_DARK_SITE)}
    # A span's site lies in the next region.
    placed = [(f"span-{n}", sites.get(n, ""), n) for n in range(_MOST_CUTS)]
    placed += [(site, "", n + 1) for n, site in sites.items()]
    placed += [(f"port-{n}", "", n) for n in range(_QUIET_SCOPES)]
    rows = [f"{scope},{site},{_REGIONS[n % len(_REGIONS)]}" for scope, site, n in placed]
    (folder / "scopes.csv").write_text("\n".join(["scope,depends_on,region", *rows]))
    scopes = [scope for scope, _, _ in placed]
    rows = ["device,component,scope", *(f"{scope},,{scope}" for scope in scopes)]
    (folder / "inventory.csv").write_text("\n".join(rows))
    for vendor in VENDORS:
        detectors = {
            name: {"bit": bit, "log": f"RAISE {name}", "clear": f"CLEAR {name}"}
            for owner, name, bit in _ALARMS
            if owner == vendor
        }
        file = {"vendor": vendor, "inventory": "inventory.csv", "detectors": detectors}
        sources = {"sources": [{"file": log_of(folder, vendor).name}]}
        (folder / f"{vendor}.yaml").write_text(json.dumps(file | sources))
        log_of(folder, vendor).touch()


def log_of(folder: Path, vendor: str) -> Path:
    return folder / f"{vendor}.log"


class Workload(threading.Thread):
    """Each span is cut once, some by a dark site, and most are repaired, among harmless blips."""

    def __init__(self, folder: Path, seed: int):
        super().__init__(daemon=True)
        self.lines = 0
        self._folder, self._chance = folder, random.Random(seed)
        self._due: list[tuple[float, str, str]] = []
        self._ending = threading.Event()

    def finish(self) -> None:
        """Start nothing new, and wait for the repairs."""
        self._ending.set()
        self.join()

    def run(self) -> None:
        began, cuts, blips = time.time(), 0, itertools.count()
        while self._due or not self._ending.is_set():
            now = time.time()
            if not self._ending.is_set():
                if cuts < min(_MOST_CUTS, (now - began) * _CUTS_PER_SECOND):
                    self._plan_cut(cuts, now)
                    cuts += 1
                for _ in range(round(_BLIPS_PER_SECOND * _TICK)):
                    port = f"port-{next(blips) % _QUIET_SCOPES}"
                    self._plan(now, "router", f"{port} chaos: RAISE CRC")
                    self._plan(now + 0.2, "router", f"{port} chaos: CLEAR CRC")
            while self._due and self._due[0][0] <= now:
                moment, vendor, line = heapq.heappop(self._due)
                with log_of(self._folder, vendor).open("a") as log:
                    log.write(f"{format_time(moment)} {line}\n")
                self.lines += 1
            time.sleep(_TICK)

    def _plan_cut(self, number: int, now: float) -> None:
        # A short cut leaves no trace in a later snapshot, so only the stored batches can show it.
        lasts = self._chance.choice([0.6, 0.6, 2, 6, None])
        span = f"span-{number}"
        if not number % _SPANS_PER_DARK_SITE:
            self._plan(now, "router", f"site-{number} chaos: RAISE POWER")
            if lasts:
                self._plan(now + lasts + 0.5, "router", f"site-{number} chaos: CLEAR POWER")
        for step, (vendor, name, _) in enumerate(_ALARMS[:3]):
            self._plan(now + step / 10, vendor, f"{span} chaos: RAISE {name}")
            if lasts:
                self._plan(now + lasts + step / 10, vendor, f"{span} chaos: CLEAR {name}")

    def _plan(self, moment: float, vendor: str, line: str) -> None:
        heapq.heappush(self._due, (round(moment, 3), vendor, line))
