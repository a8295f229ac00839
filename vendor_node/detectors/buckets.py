"""Which of several ranges a reading lies in, as a one-hot."""

import bisect
from math import isnan
from typing import Self

from pydantic import Field, FiniteFloat, model_validator

from corrobit.config import FieldError
from vendor_node.detectors.base import Bit, ReadingDetector, State


class Buckets(ReadingDetector):
    metric: str
    buckets: tuple[FiniteFloat, ...] = Field(min_length=1)
    """The edges between the buckets. An edge belongs to the bucket above it."""
    bits: tuple[Bit | None, ...] = ()
    """One for each bucket, lowest first. `bit` instead numbers them upwards from there."""
    hysteresis: float = Field(0, ge=0)

    @model_validator(mode="after")
    def _edges_fit_bits(self) -> Self:
        if list(self.buckets) != sorted(set(self.buckets)):
            raise FieldError("must rise from each edge to the next. Reorder them.", "buckets")
        count = len(self.buckets) + 1
        if len(self.bits) != (count if self.bit is None else 0):
            fix = f"Give either {count} `bits` (null for none), or the first as `bit`."
            raise FieldError(f"has {count} buckets. {fix}")
        return self

    def outputs(self) -> tuple[int | None, ...]:
        if self.bit is None:
            return self.bits
        return tuple(range(self.bit, self.bit + len(self.buckets) + 1))

    def inputs(self) -> tuple[str, ...]:
        return (self.metric,)

    def read(self, state: State, metric: str, value: float, time: float) -> None:
        lowest, level, highest = (
            bisect.bisect(self.buckets, value + shift) + 1
            for shift in (-self.hysteresis, 0, self.hysteresis)
        )
        if isnan(value):
            state.level = None
        elif not (state.level and lowest <= state.level <= highest):
            state.level = level
