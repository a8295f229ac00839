"""The wording and contents of each notice."""

from coordinator.engine.effects import Notice, NoticeKind
from coordinator.engine.incident import Incident
from coordinator.engine.join import Node
from coordinator.engine.summary import summarise
from coordinator.federation import Federation, Severity
from corrobit.times import format_time


def about_incident(
    kind: NoticeKind,
    incident: Incident,
    federation: Federation,
    now: float,
    replaces: Severity | None = None,
) -> Notice:
    failure = federation.failures.get(incident.failure or "")
    title = f"{incident.failure} at {incident.scope}"
    if failure and failure.warns_of:
        title += f" warns of {', '.join(sorted(failure.warns_of))}"
    if incident.match == "probable":
        title += " (probable)"
    scope = federation.scopes[incident.scope]
    place = {"kind": scope.kind, "latitude": scope.latitude, "longitude": scope.longitude}
    details = {
        **summarise(incident, federation),
        "runbook": failure and failure.runbook,
        "scope_columns": {name: cell for name, cell in place.items() if cell is not None}
        | dict(scope.extra),
    }
    key, severity = f"{incident.id}-{incident.notices}", str(incident.paged)
    return Notice(key, kind, "incident", incident.id, now, severity, title, details, replaces)


def about_silent_node(kind: NoticeKind, node: Node, since: float, now: float) -> Notice:
    subject = f"{node.vendor}-{node.number}-{round(since * 1000)}"
    title = f"node {node.name} is silent, so its bits are unknown"
    details = {
        "vendor": node.vendor,
        "node": node.number,
        "opened": format_time(since),
        "resolved": format_time(now) if kind == "resolve" else None,
    }
    return Notice(f"{subject}-{kind}", kind, "node", subject, now, "major", title, details)
