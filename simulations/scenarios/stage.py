"""Playing one scenario: each vendor's detectors and the engine on one virtual clock."""

import re
import time
from collections import Counter
from dataclasses import dataclass

from coordinator.engine import Summary, entries
from corrobit.errors import InputError
from corrobit.text import require
from corrobit.times import parse_duration, parse_time
from simulations.folder import Folder
from simulations.scenarios.file import Page, Scenario, Step
from simulations.scenarios.reach import inventories_for, show
from simulations.world import World
from vendor_node.inventory import Inventory
from vendor_node.monitor import Monitor

_BY = "scenario"
_ACTIONS = (
    '"silence SCOPE for 1h", "resolve FAILURE at SCOPE", "VENDOR falls silent", '
    '"VENDOR returns" or "restart the coordinator"'
)


@dataclass(frozen=True)
class Outcome:
    missing: list[Page]
    unexpected: list[Page]
    incidents: list[Summary]

    @property
    def passed(self) -> bool:
        return not self.missing and not self.unexpected


def perform(scenario: Scenario, folder: Folder) -> Outcome:
    federation = folder.federation
    for page in scenario.pages:
        require("failure", page.failure, federation.failures)
        require("scope", page.scope, federation.scopes)
    steps = sorted(scenario.events, key=lambda step: step.arrives_s)
    stage = _Stage(folder, inventories_for(steps, folder))
    start = parse_time(scenario.start) if scenario.start else stage.infer_start(steps)
    stage.open(start + min([0, *(step.arrives_s for step in steps)]))
    for step in steps:
        stage.play(step, start + step.arrives_s)
    stage.advance(start + max([0, *(step.arrives_s for step in steps)]) + scenario.then)
    stage.report(scenario.name)
    return _compare(scenario.pages, stage.world.incidents())


class _Stage:
    def __init__(self, folder: Folder, inventories: dict[str, Inventory]):
        self._folder = folder
        self.world = World(folder.federation, folder.namer)
        self._monitors = {
            vendor: Monitor(settings, inventory=inventories[vendor])
            for vendor, settings in folder.nodes.items()
        }
        self._silent: set[str] = set()

    def infer_start(self, steps: list[Step]) -> float:
        """The start that most stamps agree on; of several, the one that puts none in the future."""
        now, starts = time.time(), Counter[float]()
        for step in steps:
            if step.vendor and step.line:
                scanner = self._monitors[self._folder.vendor(step.vendor)].scanner
                if (stamp := scanner.first_time(f"{step.line}\n".encode(), now, b"")) is not None:
                    starts[round(stamp - step.arrives_s, 3)] += 1
        return max(starts, key=lambda start: (starts[start], start), default=float(round(now)))

    def open(self, now: float) -> None:
        for vendor, monitor in self._monitors.items():
            monitor.up("lines", "lines", now)
            monitor.up("readings", "readings", now)
            self._send(vendor, now)

    def advance(self, until: float) -> None:
        """Fire the detectors' timers and the engine's, in order."""
        while True:
            timers = ((it.next_deadline, vendor) for vendor, it in self._monitors.items())
            due = min(((at, vendor) for at, vendor in timers if at is not None), default=None)
            if due is None or due[0] > until:
                self.world.advance(until)
                return
            self._monitors[due[1]].advance(due[0])
            self._send(due[1], due[0])

    def play(self, step: Step, now: float) -> None:
        self.advance(now)
        if step.action is not None:
            self._act(step.action, now)
            return
        vendor = self._folder.vendor(step.vendor or "")
        show(self._monitors[vendor], step, now)
        self._send(vendor, now)

    def report(self, name: str) -> None:
        """Warn of what reached no detector or scope: it passes a scenario that lists no page."""
        for vendor, monitor in self._monitors.items():
            monitor.counters.report(f"{name}: {vendor}")
        self._folder.warn_of(list(self.world.set_aside))

    def _act(self, action: str, now: float) -> None:
        world, words = self.world, " ".join(action.split())
        if found := re.fullmatch(r"(?i)silence (\S+) for (.+)", words):
            require("scope", found[1], self._folder.federation.scopes)
            end = now + parse_duration(found[2])
            world.tell(entries.Silenced(now, f"{words} {now}", found[1], None, now, end, _BY))
        elif found := re.fullmatch(r"(?i)resolve (.+) at (\S+)", words):
            require("failure", found[1], self._folder.federation.failures)
            require("scope", found[2], self._folder.federation.scopes)
            standing = world.engine.state.board.at(found[2])
            incident = next((it for it in standing if it.is_open and it.failure == found[1]), None)
            if incident is None:
                raise InputError(f'"{action}" finds no such open incident. Check its time.')
            world.tell(entries.ResolvedByHand(now, incident.id, _BY))
        elif found := re.fullmatch(r"(?i)(\S+) falls silent", words):
            self._silent.add(vendor := self._folder.vendor(found[1]))
            world.tell(entries.FellSilent(now, vendor, 1))
        elif found := re.fullmatch(r"(?i)(\S+) returns", words):
            self._silent.discard(vendor := self._folder.vendor(found[1]))
            self._send(vendor, now)
            world.send(vendor, self._monitors[vendor].snapshot(now), now)
        elif words.lower() == "restart the coordinator":
            world.restart()
        else:
            raise InputError(f'"{action}" is no action. Use {_ACTIONS}.')

    def _send(self, vendor: str, now: float) -> None:
        """A silent node's changes wait in its monitor, as they would in its spool."""
        if vendor not in self._silent:
            self.world.send(vendor, self._monitors[vendor].take(), now)


def _compare(expected: tuple[Page, ...], incidents: list[Summary]) -> Outcome:
    left = [
        Page.model_validate({key: it[key] for key in ("failure", "scope", "match")})
        for it in incidents
        if it["paged"]
    ]
    missing = []
    for page in sorted(expected, key=lambda page: page.match is None):
        fitting = (it for it in left if page in (it, it.model_copy(update={"match": None})))
        if found := next(fitting, None):
            left.remove(found)
        else:
            missing.append(page)
    return Outcome(missing, left, incidents)
