"""A vendor's own model over the latest readings of a component: one bit, or a one-hot."""

from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from corrobit.config import FieldError, RelativePath
from vendor_node.detectors.base import Bit, Names, Period, ReadingDetector, State


@dataclass(slots=True)
class Latest(State):
    values: dict[str, float] = field(default_factory=dict)


class LocalClassifier(ReadingDetector):
    """Gathers the readings. `vendor_node.classifiers` calls the model and sets the level."""

    classifier: str
    metrics: Names = Field(min_length=1)
    bits: tuple[Bit | None, ...] = ()
    """One for each class, for a one-hot."""
    cutoff: float = 0.5
    timeout: Period = 2.0
    folder: RelativePath = Path()

    asks = True

    @model_validator(mode="after")
    def _one_way_to_give_bits(self) -> Self:
        if self.bits and self.bit is not None:
            raise FieldError("cannot stand beside `bit`. Remove one.", "bits")
        return self

    def outputs(self) -> tuple[int | None, ...]:
        return self.bits or (self.bit,)

    def inputs(self) -> tuple[str, ...]:
        return self.metrics

    def start(self) -> Latest:
        return Latest()

    def read(self, state: Latest, metric: str, value: float, time: float) -> None:
        if isnan(value):
            state.values.pop(metric, None)
            state.level = None
        else:
            state.values[metric] = value

    def question(self, state: Latest) -> dict[str, float] | None:
        """What to ask the model, once every metric has a value."""
        if any(metric not in state.values for metric in self.metrics):
            return None
        return {metric: state.values[metric] for metric in self.metrics}

    def level_of(self, answer: Any) -> int | None:
        """An answer is None, a truth value, a score, a class's number, or each class's score."""
        answer = answer.tolist() if hasattr(answer, "tolist") else answer
        scores = list(answer) if isinstance(answer, list | tuple) else [answer]
        if answer is None or any(map(isnan, scores)):
            return None
        best = scores.index(max(scores))
        if not self.bits and len(scores) <= 2:
            return best if len(scores) == 2 else int(scores[0] >= self.cutoff)
        if len(scores) == len(self.bits):
            return best + 1 if any(scores) else 0
        if len(scores) == 1 and scores[0] in range(len(self.bits)):
            return int(scores[0]) + 1
        raise ValueError(f"the answer {answer!r} does not fit {len(self.outputs())} bits")
