"""An incident's history, found by comparing it with what was last shown."""

from coordinator.engine.effects import Event
from coordinator.engine.incident import Incident, Shown


def catch_up(incident: Incident, now: float) -> list[Event]:
    """The events since the last call. A change that was undone in between leaves none."""
    before = incident.shown
    incident.shown = after = Shown(
        incident.failure,
        incident.match == "exact",
        incident.outcome,
        incident.cause,
        incident.blind,
    )
    if after == before:
        return []
    name = f"{incident.failure} ({incident.match})" if incident.failure else "unknown pattern"
    lines = []
    if before is None:
        before = after._replace(outcome=None, cause=None, blind=False)
        lines.append(("opened", name))
    if before.outcome and not after.outcome:
        lines.append(("reopened", name))
    elif before.failure != after.failure:
        lines.append(("corrected", f"to {name}, from {before.failure or 'unknown pattern'}"))
    elif before.exact != after.exact:
        lines.append(("corrected", f"to {name}"))
    if before.cause != after.cause:
        lines.append(("explained", f"by {after.cause}") if after.cause else ("outlived cause", ""))
    if after.blind and not before.blind:
        lines.append(("held open", "some of its bits are unknown"))
    if after.outcome and not before.outcome:
        lines.append(("resolved", after.outcome))
    return [Event(incident.id, now, kind, str(text)) for kind, text in lines]
