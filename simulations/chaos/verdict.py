"""What the cluster stored and paged, held against an undisturbed replay of the same logs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

_FACTS = ("failure", "scope", "opened", "resolved", "match")

Incident = Mapping[str, Any]


class Verdict(NamedTuple):
    lost: list[str]
    repeated: list[str]


def judge(
    expected: Iterable[Incident], stored: Iterable[Incident], heard: Iterable[Mapping[str, Any]]
) -> Verdict:
    """`heard` has each notice once: a retry under the same key is no repeat."""
    wanted: Counter[str] = Counter()
    for incident in filter(_is_named, expected):
        wanted[_fact(incident)] += 1
        if incident["paged"]:
            wanted[f"incident.page {incident['scope']}"] += 1
        if incident["paged"] and incident["resolved"]:
            wanted[f"incident.resolve {incident['scope']}"] += 1
    found = Counter(map(_fact, filter(_is_named, stored)))
    found.update(
        f"{notice['type']} {notice['data']['scope']}"
        for notice in heard
        if notice["type"] in ("incident.page", "incident.resolve")
    )
    return Verdict(sorted((wanted - found).elements()), sorted((found - wanted).elements()))


def _is_named(incident: Incident) -> bool:
    """Unknown patterns are left out: whether one opens depends on how late the rest arrives."""
    return incident["failure"] is not None


def _fact(incident: Incident) -> str:
    facts = [str(incident[name]) for name in _FACTS]
    return " ".join(facts + ["explained"] * bool(incident["cause"]))
