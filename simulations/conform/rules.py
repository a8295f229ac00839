"""The protocol's rules for a node, and the record of which were kept."""

from enum import StrEnum
from typing import Literal, NamedTuple


class Rule(StrEnum):
    HELLO = "starts with a valid Hello"
    WAITS = "waits for Welcome"
    SNAPSHOT = "answers each Welcome with a snapshot"
    RESTATES = "restates every bit as it was last sent"
    BATCHES = "sends well-formed batches"
    SEQUENCE = "numbers its batches upwards"
    NAMES = "uses only the federation's scopes and its own bits"
    TIMES = "gives times in microseconds"
    HEARTBEATS = "sends heartbeats"
    TOLERATES = "ignores fields and messages that it does not know"
    REDIALS = "dials again, backing off"
    EPOCH = "keeps its epoch"
    CURSOR = "asks for the results that it missed"
    RESENDS = "resends what was not acknowledged"
    YIELDS = "stops when another node takes its number"


class Finding(NamedTuple):
    rule: str
    outcome: Literal["passed", "failed", "not tried"]
    fault: str | None


class Findings:
    def __init__(self) -> None:
        self._faults: dict[Rule, str | None] = {}

    def judge(self, rule: Rule, fault: str | Literal[False] | None) -> None:
        """The first fault against a rule stands."""
        self._faults[rule] = self._faults.get(rule) or fault or None

    def listed(self) -> list[Finding]:
        return [
            Finding(rule.value, "failed" if self._faults[rule] else "passed", self._faults[rule])
            if rule in self._faults
            else Finding(rule.value, "not tried", None)
            for rule in Rule
        ]
