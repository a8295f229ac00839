"""When an incident wakes someone: after `settle`, unless a cause or a silence covers it."""

import math

from coordinator.engine import notices
from coordinator.engine.causes import Causes
from coordinator.engine.effects import Notice, NoticeKind
from coordinator.engine.incident import Incident, Outcome
from coordinator.engine.silences import Silences
from coordinator.federation import Federation, Severity


class Paging:
    def __init__(self, federation: Federation, causes: Causes, silences: Silences):
        self._federation = federation
        self._settings = federation.settings
        self._causes = causes
        self._silences = silences

    def review(self, incident: Incident, now: float) -> list[Notice]:
        """Bring an incident's paging up to date, and return what the pager must hear."""
        told = []
        if incident.is_open:
            incident.silenced = self._silences.hold_now(incident, now)
        elif not incident.settled and (spell := incident.backdated(self._settings)):
            incident.silenced = self._silences.held_throughout(incident, *spell)
        settling = not incident.settled and now >= incident.began + self._settings.settle
        if incident.is_open or not incident.settled:
            self._causes.update(incident, now)
        incident.settled |= settling
        returned = incident.is_open and incident.shown and incident.shown.outcome
        if returned and incident.paged and not incident.told and incident.excused_until is not None:
            # Late evidence has reopened what the pager closed, and its clear may be right behind.
            incident.excused_until = max(incident.excused_until, now + self._settings.settle)

        failure = self._federation.failures.get(incident.failure or "")
        standing = incident.is_open or (settling and incident.outcome is Outcome.CLEARED)
        excused = incident.excused_until is None or now < incident.excused_until
        stands = bool(failure) and incident.settled and standing
        incident.stood |= stands
        showing = incident.paged if incident.told else None
        if (
            failure
            and failure.page
            and stands
            and not (excused or incident.silenced)
            and (showing is None or failure.severity.level > showing.level)
        ):
            replaces, incident.paged = showing, failure.severity
            if replaces:
                incident.acknowledged_by = None
            told.append(self._tell("page", incident, now, replaces))
        elif incident.told not in (None, _diagnosis(incident)):
            told.append(self._tell("update", incident, now))

        if incident.told and now >= self._over_at(incident):
            told.append(self._tell("resolve", incident, now))
            incident.told = None
        return told

    def next_review(self, incident: Incident, now: float) -> float | None:
        """When the passing of time alone may next change something. None: it can be forgotten."""
        times = [self._over_at(incident)]
        if incident.ended is not None:
            times += [
                incident.ended + self._settings.recovery,
                incident.ended + self._settings.silent_after,
            ]
        if not incident.settled:
            times.append(incident.began + self._settings.settle)
        if incident.is_open and incident.excused_until:
            times.append(incident.excused_until)
        return min((time for time in times if time > now), default=None)

    def _over_at(self, incident: Incident) -> float:
        """The pager hears of a clear only after `flap`, so that a flapping failure pages once."""
        if incident.ended is None:
            return math.inf
        return incident.ended + (self._settings.flap if incident.follows_its_bits else 0)

    def _tell(
        self, kind: NoticeKind, incident: Incident, now: float, replaces: Severity | None = None
    ) -> Notice:
        incident.notices += 1
        incident.told = _diagnosis(incident)
        return notices.about_incident(kind, incident, self._federation, now, replaces)


def _diagnosis(incident: Incident) -> str:
    return f"{incident.match} {incident.failure}"
