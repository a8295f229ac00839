"""What a node has seen, and what it could not use. Nothing is set aside without being counted."""

import logging
from collections import Counter
from dataclasses import dataclass, field

MAX_LISTED = 1000

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Counters:
    lines: int = 0
    matches: int = 0
    readings: int = 0
    unparsed: int = 0
    """Lines with no readable stamp, among those that the prefilter passed."""
    distrusted_stamps: int = 0
    long_lines: int = 0
    late_lines: int = 0
    late_readings: int = 0
    not_in_inventory: int = 0
    over_limit: int = 0
    """Observations of a new component when no more can be tracked."""
    classifier_failures: int = 0
    missing: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Which devices and components the inventory lacks: the first `listed` of them."""
    listed: int = MAX_LISTED

    def totals(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("lines", "matches", "readings", *TROUBLES)}

    def lack(self, device: str, component: str) -> None:
        self.not_in_inventory += 1
        if len(self.missing) < self.listed or (device, component) in self.missing:
            self.missing[device, component] += 1

    def report(self, who: str) -> None:
        """Log a warning for each kind of trouble that there was."""
        for name, meaning in TROUBLES.items():
            if count := getattr(self, name):
                log.warning("%s: %s: %d", who, meaning, count)
        for (device, component), count in self.missing.most_common(5):
            name = f"{device or 'a line with no host'} {component}".strip()
            log.warning("%s: the inventory lacks %s (seen %d times)", who, name, count)


TROUBLES = {
    "unparsed": "lines with no readable stamp, matched all the same",
    "distrusted_stamps": "distrusted or future stamps, replaced by the time of arrival",
    "long_lines": "lines cut at the limit of their length",
    "late_lines": "lines too far out of order to sort, taken late (give each log as its own file)",
    "late_readings": "readings older than one already taken, left out",
    "not_in_inventory": "events outside the inventory (`corrobit-node discover` prints the rows)",
    "over_limit": "events left out at the limit of tracked components (raise `max_tracked`)",
    "classifier_failures": "calls in which a local classifier failed or took too long",
}
