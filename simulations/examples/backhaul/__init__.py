"""Three vendors who have yet to agree on a signature, with eight weeks of generated history."""

import random
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from corrobit.errors import InputError
from corrobit.times import format_time, parse_time

START = parse_time("2026-03-02T00:00:00Z")
DAYS = 56
SITES = [f"s{number:02}" for number in range(1, 13)]


class Alarm(NamedTuple):
    vendor: str
    raised: str
    cleared: str


LOS = Alarm("optical", "RAISE LOS", "CLEAR LOS")
FEC = Alarm("optical", "RAISE FEC-HIGH", "CLEAR FEC-HIGH")
LINK = Alarm("router", "uplink down", "uplink up")
BGP = Alarm("router", "neighbor Down", "neighbor Up")
CRC = Alarm("router", "CRC errors rising", "CRC errors normal")
CPU = Alarm("router", "CPU high", "CPU normal")
BATTERY = Alarm("power", "ON BATTERY", "ON MAINS")
TEST = Alarm("power", "SELF TEST started", "SELF TEST done")

# The failure on its ticket, how often it happens a day, and the chance that each alarm is logged.
EVENTS: list[tuple[str | None, float, dict[Alarm, float]]] = [
    ("fibre-cut", 1.5, {LOS: 0.98, LINK: 0.95, BGP: 0.7}),
    ("dirty-fibre", 1, {FEC: 0.97, CRC: 0.97, BGP: 0.05}),
    ("mains-failure", 1, {BATTERY: 0.98}),
    (None, 3, {LINK: 1, BGP: 0.9}),  # Somebody resets a port.
    (None, 1.5, {TEST: 1, BATTERY: 1}),
    (None, 6, {CPU: 1}),
    (None, 2, {FEC: 1}),
]
_SCOPES = {"optical": "{}-up", "router": "{}-up", "power": "{}"}


def write(folder: Path, seed: int = 0) -> None:
    """The federation, each vendor's file, inventory and log, and the operator's tickets."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError("is not empty. Name a new folder.", folder)
    folder.mkdir(parents=True, exist_ok=True)
    for file in Path(__file__).parent.glob("*.yaml"):
        shutil.copyfile(file, folder / file.name)

    def save(name: str, *lines: Iterable[str]) -> None:
        (folder / name).write_text("".join(f"{line}\n" for some in lines for line in some))

    logs, tickets = _history(random.Random(seed))
    places = (f"{site},site\n{site}-up,span" for site in SITES)
    save("scopes.csv", ["scope,kind"], places)
    save("tickets.csv", ["start,end,scope,failure"], sorted(tickets))
    for vendor, scope in _SCOPES.items():
        devices = (f"{site}-{vendor},,{scope.format(site)}" for site in SITES)
        save(f"{vendor}-inventory.csv", ["device,component,scope"], devices)
        save(f"{vendor}.log", sorted(logs[vendor]))
        save(f"{vendor}-live.log")


def _history(chance: random.Random) -> tuple[dict[str, list[str]], list[str]]:
    logs: dict[str, list[str]] = {vendor: [] for vendor in _SCOPES}
    tickets = []
    for failure, rate, alarms in EVENTS:
        for _ in range(round(rate * DAYS)):
            site, start = chance.choice(SITES), START + chance.randrange(DAYS * 86_400)
            end = start + (chance.randint(1200, 7200) if failure else chance.randint(30, 300))
            for delay, (alarm, logged) in enumerate(alarms.items()):
                if chance.random() < logged:
                    logs[alarm.vendor] += [
                        f"{format_time(time)} {site}-{alarm.vendor} {text}"
                        for time, text in (
                            (start + delay, alarm.raised),
                            (end - delay, alarm.cleared),
                        )
                    ]
            if failure:
                # People notice some minutes later.
                opened = format_time(start + chance.randint(60, 540))
                scope = _SCOPES[next(iter(alarms)).vendor].format(site)
                tickets.append(f"{opened},{format_time(end)},{scope},{failure}")
    return logs, tickets
