"""What each vendor is told. Cursors and ranks count only that vendor's own results."""

import bisect
import dataclasses
from collections.abc import Iterable, Mapping

from coordinator.engine.incident import Incident, Outcome
from coordinator.federation import Federation
from corrobit.bits import NO_KNOWN_FAILURE, Result
from corrobit.wire import microseconds

Standing = tuple[float, float, str]


def standing(incident: Incident, weights: Mapping[str, float]) -> Standing:
    """Sorts incidents by priority: the weightier failure first, then the older incident."""
    return -weights.get(incident.failure or "", 0), incident.opened, incident.id


class Broadcast:
    def __init__(self, federation: Federation, weights: Mapping[str, float]):
        self._federation = federation
        self._weights = weights
        self.cursors = dict.fromkeys(federation.layout.widths, 0)
        self._ranking: dict[str, list[Standing]] = {vendor: [] for vendor in self.cursors}
        self._ranked_as: dict[Incident, Standing] = {}

    def publish(self, incidents: Iterable[Incident], now: float) -> list[tuple[str, Result]]:
        """The results that bring every vendor up to date with these incidents."""
        news: list[tuple[str, Incident, int, bool]] = []
        for incident in incidents:
            failure = self._federation.failures.get(incident.failure or "")
            position = failure.id if failure else NO_KNOWN_FAILURE
            audience = self._audience(incident) if incident.is_open else []
            if incident.shown is None and incident.outcome is Outcome.CLEARED:
                news += [(vendor, incident, position, True) for vendor in self._audience(incident)]
            self._unrank(incident)
            for vendor in [vendor for vendor in incident.sent if vendor not in audience]:
                # It hears the old name end, and nothing of a new one that it may not know.
                news.append((vendor, incident, incident.sent.pop(vendor)[0], True))
            for vendor in audience:
                if vendor not in incident.sent or incident.sent[vendor][0] != position:
                    incident.sent[vendor] = (position, 0)
                    news.append((vendor, incident, position, False))
            self.rank(incident)

        results = []
        for vendor, incident, position, resolved in news:
            cursor = self._next_cursor(vendor, now)
            if resolved:
                result = Result(cursor, incident.id, incident.scope, position, 0, True)
            else:
                incident.sent[vendor] = (position, cursor)
                result = self._open_result(vendor, incident)
            results.append((vendor, result))
        return results

    def again(self, vendor: str, result: Result, now: float) -> Result:
        """A result that was held back, under the cursor that it now takes."""
        return dataclasses.replace(result, cursor=self._next_cursor(vendor, now))

    def open_results(self, vendor: str) -> list[Result]:
        results = [self._open_result(vendor, it) for it in self._ranked_as if vendor in it.sent]
        return sorted(results, key=lambda result: result.cursor)

    def rank(self, incident: Incident) -> None:
        if incident.sent:
            key = self._ranked_as[incident] = standing(incident, self._weights)
            for vendor in incident.sent:
                bisect.insort(self._ranking[vendor], key)

    def _next_cursor(self, vendor: str, now: float) -> int:
        # Cursors follow the clock, so they still rise after a restore from an old backup.
        cursor = self.cursors[vendor] = max(self.cursors[vendor] + 1, microseconds(now))
        return cursor

    def _unrank(self, incident: Incident) -> None:
        if key := self._ranked_as.pop(incident, None):
            for vendor in incident.sent:
                ranking = self._ranking[vendor]
                del ranking[bisect.bisect_left(ranking, key)]

    def _open_result(self, vendor: str, incident: Incident) -> Result:
        position, cursor = incident.sent[vendor]
        rank = bisect.bisect_left(self._ranking[vendor], self._ranked_as[incident]) + 1
        return Result(cursor, incident.id, incident.scope, position, rank, False)

    def _audience(self, incident: Incident) -> list[str]:
        layout = self._federation.layout
        failure = self._federation.failures.get(incident.failure or "")
        if failure is None:
            return layout.vendors(incident.seen)
        if failure.audience == "involved":
            return layout.vendors(incident.bits)
        return list(layout.widths if failure.audience == "all" else failure.audience)
