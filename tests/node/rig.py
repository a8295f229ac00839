"""A monitor on a virtual clock, seen as a coordinator would see it."""

import json
import textwrap
from math import nan

from corrobit.bits import Value, numbers_in
from corrobit.times import format_time, parse_time
from vendor_node import Monitor, NodeSettings, Reading

START = parse_time("2027-01-01T00:00:00Z")
INVENTORY = "device,component,scope\nr1,,site\nr2,,site\nr1,p0,span\nr1,p1,span\n"


def write_node(folder, detectors, inventory=INVENTORY, more=""):
    (folder / "inventory.csv").write_text(inventory)
    body = textwrap.indent(textwrap.dedent(detectors).strip(), "  ")
    top = f"vendor: acme\ninventory: inventory.csv\n{more}".strip()
    (folder / "node.yaml").write_text(f"{top}\ndetectors:\n{body}\n")
    return folder / "node.yaml"


class Rig:
    """Times are seconds since `START`."""

    def __init__(self, settings, **options):
        self.monitor = Monitor(settings, **options)
        self.now, self.changes, self._values = START, [], {}

    @classmethod
    def of(cls, folder, detectors, inventory=INVENTORY, more="", **options):
        rig = cls(NodeSettings.load(write_node(folder, detectors, inventory, more)), **options)
        rig.monitor.up("log", "lines", START)
        return rig

    def at(self, seconds):
        self.now = START + seconds
        self.monitor.advance(self.now)
        return self

    def line(self, message, host="r1", source="log"):
        line = f"{format_time(self.now)} {host} app: {message}"
        self.monitor.lines(source, line.encode(), self.now)
        return self

    def read(self, seconds, device="r1", component="", **values):
        self.now = START + seconds
        rows = [
            Reading(self.now, device, component, metric, nan if value is None else value)
            for metric, value in values.items()
        ]
        self.monitor.readings("poll", rows, self.now)
        return self

    def bit(self, number=0, scope="site"):
        """1, 0 or None."""
        return self.values().get((scope, number))

    def values(self):
        for change in self.monitor.take():
            self.changes.append(change)
            for bit in numbers_in(change.bits):
                self._values[change.scope, bit] = int(change.value is Value.ONE)
                if change.value is Value.UNKNOWN:
                    del self._values[change.scope, bit]
        return dict(self._values)

    def raised(self, number=0):
        """The event time of each 1 and each renewal."""
        self.values()
        ones = (it for it in self.changes if it.value is Value.ONE and it.bits >> number & 1)
        return [round(it.time - START, 3) for it in ones]

    def restarted(self, seconds, settings=None):
        saved = json.loads(json.dumps(self.monitor.dump(), allow_nan=False))
        rig = Rig(settings or self.monitor.settings).at(seconds)
        rig.monitor.restore(saved, rig.now)
        return rig
