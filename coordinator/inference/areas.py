"""Area events: as many as the reports bear out, and the scopes that they probably took down."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from coordinator.inference.evidence import Seen
from coordinator.inference.likelihood import Assumed
from coordinator.inference.nearness import Floats, Nearness, Numbers
from coordinator.inference.posterior import Event, Search
from coordinator.inference.views import FEWEST_REPORTS, Area

MOST_EVENTS = 12
_CONVINCING_NATS = 7
# One dead collector silences many scopes at once, so silence can only support the reports.
_MOST_NATS_FROM_SILENCE = 3
_SHARES = np.array([0.002, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 0.999])
_THREADS = ThreadpoolController()


class Inference(NamedTuple):
    events: list[Event]
    probabilities: Floats
    """That each scope has failed: 1 where it was reported, and 0 where it is known healthy."""

    def affected(self) -> Numbers:
        """The set with the highest expected F1, the likeliest first. It holds every report."""
        order = np.argsort(-self.probabilities)[: np.count_nonzero(self.probabilities)]
        hits = self.probabilities[order].cumsum()
        expected = hits / (np.arange(1, len(order) + 1) + self.probabilities.sum())
        return order[: expected.argmax() + 1] if len(order) else order


def infer(nearness: Nearness, seen: Numbers, assumed: Assumed) -> Inference:
    """Events are peeled off one by one, each from what the earlier ones leave unexplained."""
    failed, unexplained = seen == Seen.FAILED, np.ones(len(seen))
    events: list[Event] = []
    most, fewest = (1, 1) if assumed.single else (MOST_EVENTS, FEWEST_REPORTS)
    # The products are small. More threads would only spin, on the cores that ingest needs.
    with _THREADS.limit(limits=1, user_api="blas"):
        while len(events) < most and np.count_nonzero(unexplained[failed] > 0.5) >= fewest:
            event = Search(nearness, seen, unexplained, assumed).event()
            if not (assumed.single or _is_convincing(event, nearness, seen, unexplained)):
                break
            events.append(event)
            unexplained = unexplained * (1 - event.struck)
    return Inference(events, np.where(failed, 1, (1 - unexplained) * (seen != Seen.EXCUSED)))


def describe(inference: Inference, nearness: Nearness, seen: Numbers) -> list[Area]:
    """Each affected scope goes to the event that most likely struck it."""
    if not inference.events:
        return []
    affected, ids = inference.affected(), nearness.ids
    struck = np.array([event.struck[affected] for event in inference.events])
    owners = np.where(struck.max(axis=0) > 0.1, struck.argmax(axis=0), -1)
    names = [it.name.lower() for it in Seen]
    areas: list[Area] = []
    for number, event in enumerate(inference.events):
        its = affected[owners == number]
        reported, inferred = np.sort(its[seen[its] == Seen.FAILED]), its[seen[its] != Seen.FAILED]
        # Only a report is ever certain.
        chances = inference.probabilities[inferred].clip(0, 0.99).round(3)
        rows = zip(inferred.tolist(), chances.tolist(), seen[inferred].tolist(), strict=True)
        areas.append(
            {
                "centre": ids[event.seed],
                "reach": float(f"{event.reach:.2g}"),
                "unit": nearness.unit,
                "gamma": round(event.gamma, 3),
                "reported": [ids[it] for it in reported.tolist()],
                "inferred": [
                    {"scope": ids[it], "probability": chance, "state": names[state]}
                    for it, chance, state in rows
                ],
            }
        )
    return areas


def _is_convincing(event: Event, nearness: Nearness, seen: Numbers, counts: Floats) -> bool:
    """Whether as many reports, scattered at random, would hardly ever crowd like this anywhere."""
    watched = seen < Seen.UNWATCHED
    covered = float(event.strike[watched].mean())

    def crowded(state: Seen) -> tuple[float, int]:
        # Scopes on one spot fail together for reasons of their own, so they count once.
        alike = np.flatnonzero((seen == state) & (counts > 0.5))
        alike = alike[np.unique(nearness.places[alike], return_index=True)[1]]
        odds = 1 + _SHARES[:, None] * (event.strike[alike] / covered - 1)
        return max(0, np.log(odds).sum(axis=1).max()), int((event.struck[alike] > 0.5).sum())

    if not covered:
        return False
    nats, reports = crowded(Seen.FAILED)
    nats += min(crowded(Seen.SILENT)[0], _MOST_NATS_FROM_SILENCE)
    # The smaller the event, the more places there were for chance to make one.
    return reports >= FEWEST_REPORTS and bool(nats > _CONVINCING_NATS - np.log(covered))
