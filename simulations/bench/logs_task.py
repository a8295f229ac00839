"""A generated log, and the same patterns for it as a node file and as rules for SEC."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

DEVICES = 1000
PORTS = 8
LINES_PER_SECOND = 1000
START = 1_767_225_600  # 2026-01-01
NOW = "2026-06-01T00:00:00Z"

_FACILITIES = ["LINK", "BGP", "OSPF", "ISIS", "BFD", "OPTICS", "ENVMON", "FABRIC", "MPLS", "PTP"]
_SUBJECTS = ["signal", "session", "adjacency", "laser bias", "fan speed", "queue depth", "clock"]
_FAULTS = ["is out of range", "was lost", "has timed out", "is degraded", "is flapping"]
_CHATTER = [
    "sshd[{pid}]: %SECURITY-6-LOGIN: user admin logged in from 192.0.2.{port} on vty0",
    "cfgmgr[{pid}]: %CONFIG-6-COMMIT: configuration committed by user netops, id 10000{pid}",
    "ntpd[{pid}]: %NTP-6-SYNC: synchronised to 198.51.100.{port}, stratum 2, offset 0.{pid} ms",
    "acl[{pid}]: %ACL-6-LOGP: list 101 denied tcp 203.0.113.{port}({pid}) -> 192.0.2.1(22), once",
    "snmpd[{pid}]: %SNMP-5-POLL: walk of ifTable from 192.0.2.{port} took {pid} ms",
]
# One line in twenty that matches nothing has a watched tag, and one in two hundred its text too.
_SAME_TAG, _SAME_TEXT = 0.05, 0.005


@dataclass(frozen=True)
class Task:
    lines: int
    patterns: int
    matching: float
    captures: bool
    seed: int

    @property
    def name(self) -> str:
        extra = ", captures" if self.captures else ""
        return f"{self.patterns} patterns, {self.matching:.0%} matching{extra}"

    def write_log(self, path: Path) -> None:
        with path.open("w") as file:
            file.writelines(self.log())

    def log(self) -> Iterator[str]:
        chance = random.Random(self.seed).random
        events, stamp = self._events(), ""
        for number in range(self.lines):
            if number % LINES_PER_SECOND == 0:
                second = time.gmtime(START + number // LINES_PER_SECOND)
                stamp = f"Jan {second.tm_mday:2} {time.strftime('%H:%M:%S', second)}"
            pid, port = 1000 + int(chance() * 9000), int(chance() * PORTS)
            tag, text = events[int(chance() * len(events))]
            if chance() < self.matching:
                message = f"eventd[{pid}]: %{tag}: {text} on port et-0/0/{port}, code {pid}"
            elif (kind := chance()) < _SAME_TEXT:
                message = f"eventd[{pid}]: %{tag}_CLEAR: no longer: {text} on port et-0/0/{port}"
            elif kind < _SAME_TAG:
                message = f"eventd[{pid}]: %{tag}: self test passed on port et-0/0/{port}"
            else:
                message = _CHATTER[pid % len(_CHATTER)].format(pid=pid, port=port)
            yield f"{stamp} dev{int(chance() * DEVICES):04} {message}\n"

    def write_node(self, folder: Path, **settings: object) -> Path:
        """Each device is a scope, and each pattern a bit that is held for the default minute."""
        tail = r" on port (?P<component>[^,]+)," if self.captures else ""
        detectors = {
            f"event-{bit}": {"bit": bit, "log": f"%{tag}: {text}{tail}"}
            for bit, (tag, text) in enumerate(self._events())
        }
        rows = (f"dev{n:04},{'et-*' * self.captures},dev{n:04}\n" for n in range(DEVICES))
        (folder / "inventory.csv").write_text("device,component,scope\n" + "".join(rows))
        node = {"vendor": "bench", "inventory": "inventory.csv", "detectors": detectors} | settings
        (folder / "node.yaml").write_text(yaml.dump(node, Dumper=yaml.CSafeDumper))
        return folder / "node.yaml"

    def write_sec(self, folder: Path) -> str:
        """The fastest arrangement that we found, and the glob of its files.

        One rule looks for any watched tag, which Perl compiles to a trie, and jumps to that tag's
        one rule. So a line costs one search, or two if it has a watched tag. SEC is only asked to
        print each match: it reads no time and keeps no state.
        """
        events = self._events()
        tail, port = (r" on port ([^,]+),", " $2") if self.captures else ("", "")
        tags = "|".join(tag for tag, _ in events)
        jump = f"type=Jump\nptype=RegExp\npattern=%({tags}):\nconstset=no\ncfset=$1\n"
        (folder / "main.sec").write_text(jump)
        for bit, (tag, text) in enumerate(events):
            (folder / f"{tag}.sec").write_text(
                f"type=Options\njoincfset={tag}\nprocallin=no\n\n"
                f"type=Single\nptype=RegExp\npattern=^.{{16}}(\\S+) \\S+ %{tag}: {text}{tail}\n"
                f"desc=-\naction=write - $1 {bit}{port}\n"
            )
        return str(folder / "*.sec")

    def _events(self) -> list[tuple[str, str]]:
        pick = random.Random(self.seed).choice
        return [
            (f"{pick(_FACILITIES)}-3-EVENT_{n:04}", f"{pick(_SUBJECTS)} {pick(_FAULTS)}")
            for n in range(self.patterns)
        ]
