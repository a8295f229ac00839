"""The components that wait for one local classifier's answer."""

import logging
from concurrent.futures import Executor, Future
from math import inf

from vendor_node.classifiers.classifying import Answer, InPlace, Isolated
from vendor_node.counters import Counters
from vendor_node.detectors.classifier import Latest, LocalClassifier
from vendor_node.monitor.tracks import Track
from vendor_node.monitor.watches import Watch

Asked = tuple[Track, float, dict[str, float]]
Answered = tuple[Track, float, dict[str, float], int | None]

_POLL_EVERY = 0.02
_RETRY_AFTER = 1.0

log = logging.getLogger(__name__)


class Inference:
    """One call is under way at a time. Meanwhile, each component keeps only its latest question."""

    def __init__(
        self, watch: Watch[LocalClassifier], executor: Executor | None, counters: Counters
    ):
        self.poll_at = inf
        self._name, self._detector = watch.name, watch.detector
        self._executor, self._counters = executor, counters
        self._classifier = Isolated(watch.detector) if executor else InPlace(watch.detector)
        self._waiting: dict[Track, None] = {}
        self._call: tuple[list[Asked], Future[list[Answer]]] | None = None
        self._not_before = -inf
        self._fault: str | None = None

    def add(self, track: Track) -> None:
        self._waiting[track] = None

    def answers(self, now: float) -> list[Answered]:
        """Collect what has been answered, and ask what waits."""
        answered = []
        if self._call and self._call[1].done():
            (asked, future), self._call = self._call, None
            answers = [] if future.cancelled() else future.result()
            answered = self._paired(asked, answers)
            if all(fault for _, fault in answers):
                self._not_before = now + _RETRY_AFTER
        if self._waiting and not self._call and now >= self._not_before:
            asked = [(it, it.seen, q) for it in self._waiting if (q := self._question(it))]
            questions = [question for _, _, question in asked]
            self._waiting.clear()
            if self._executor is None:
                answered = self._paired(asked, self._classifier.ask(questions))
            elif asked:
                self._call = asked, self._executor.submit(self._classifier.ask, questions)
        self.poll_at = now + _POLL_EVERY if self._call or self._waiting else inf
        return answered

    def _question(self, track: Track) -> dict[str, float] | None:
        assert isinstance(track.state, Latest)
        return self._detector.question(track.state)

    def _paired(self, asked: list[Asked], answers: list[Answer]) -> list[Answered]:
        for _, fault in answers:
            self._counters.classifier_failures += fault is not None
            if fault and not self._fault:
                log.warning(
                    'the classifier "%s" failed, so its bits are unknown: %s', self._name, fault
                )
            self._fault = fault
        # A component that has lost a reading since it asked stays unknown.
        pairs = zip(asked, answers, strict=False)
        return [(*it, level) for it, (level, _) in pairs if self._question(it[0])]
