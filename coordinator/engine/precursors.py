"""Warnings: each precursor is remembered, and gets its lead time when the failure follows."""

from coordinator.engine.causes import Causes
from coordinator.engine.effects import Event
from coordinator.engine.incident import Incident, Outcome
from coordinator.federation import Federation
from corrobit.times import format_duration

Warnings = dict[str, tuple[str, float]]
"""At one scope, by precursor: the latest incident's id and when it opened."""


class Precursors:
    def __init__(self, federation: Federation, causes: Causes):
        self._failures = federation.failures
        self._horizon = federation.settings.warning_horizon
        self._causes = causes
        self._foretold = {name for it in self._failures.values() for name in it.warns_of}
        self.warnings: dict[str, Warnings] = {}
        """By scope. They outlast their incidents: a precursor may clear long before the failure."""

    def follow(self, incident: Incident, now: float) -> list[Event]:
        """Note an incident that changed, and return history if a warning has come true."""
        failure = self._failures.get(incident.failure or "")
        if failure is None:
            return []
        if incident.outcome is Outcome.RETRACTED:
            if self.warnings.get(incident.scope, {}).get(failure.name, ("",))[0] == incident.id:
                del self.warnings[incident.scope][failure.name]
            return []
        if incident.shown and incident.shown.failure == failure.name and not incident.shown.outcome:
            return []
        events = self._credit(incident, now) if failure.name in self._foretold else []
        if failure.warns_of:
            warnings = self.warnings.setdefault(incident.scope, {})
            warnings[failure.name] = (incident.id, incident.opened)
        return events

    def _credit(self, incident: Incident, now: float) -> list[Event]:
        if incident.warned_by:
            return []
        for scope in self._causes.upstream(incident.scope):
            for name, (warning, opened) in self.warnings.get(scope, {}).items():
                precursor = self._failures.get(name)
                # A warning that grew into the failure shares its incident, and so its `opened`.
                came = max(incident.times.values()) if warning == incident.id else incident.opened
                lead = came - opened
                if (
                    precursor
                    and incident.failure in precursor.warns_of
                    and 0 <= lead <= self._horizon
                ):
                    incident.warned_by, incident.lead_time = warning, lead
                    if scope == incident.scope:
                        del self.warnings[scope][name]
                    later = format_duration(lead)
                    return [
                        Event(warning, now, "came true", f"{incident.failure} came {later} later"),
                        Event(incident.id, now, "foretold", f"{name} came {later} earlier"),
                    ]
        return []
