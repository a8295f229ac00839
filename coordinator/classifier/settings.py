"""The `classifier` and `noise` sections of `federation.yaml`."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from corrobit.config import AnyCase, Model

MAX_SEED = 2**63 - 1


def _percent(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(value.strip().removesuffix("%")) / 100
    return value


Rate = Annotated[float, BeforeValidator(_percent), Field(ge=0, lt=1)]
"""A chance, written as `0.1` or `10%`."""


class Mode(StrEnum):
    DEFAULT = "default"
    EXACT = "exact"
    EXCLUSIVE = "exclusive"
    PAPER = "paper"


class Noise(Model):
    """How far real evidence is from the signatures."""

    lost: Rate = 0.1
    """That a bit of a failure's signature stays 0."""
    stray: Rate | None = None
    """That a bit is 1 for no reason. Left out: 0.01, or one bit a vector if that is fewer."""
    silent: Annotated[float, BeforeValidator(_percent), Field(ge=0, le=1)] = 0.1
    """That all of one vendor's bits are unknown."""
    unknown: Rate = 0.005
    """That a single bit is unknown."""
    concurrent: Rate = 0.25
    """That a failure comes with one more."""
    novel: Rate = 0.1
    """That a vector shows a failure that has no signature."""


class PaperSettings(Model):
    """The parameters of the paper's Tables 1 and 4, and the choices that it leaves open."""

    hidden_layers: int = Field(default=5, ge=0, le=32)
    epochs: int = Field(default=40, ge=1, le=10_000)
    batch: int = Field(default=100, ge=1, le=100_000)
    samples: int = Field(default=5000, ge=10, le=10_000_000)
    test_share: Rate = Field(default=0.1, le=0.9)
    threshold: Rate = 0.5
    learning_rate: float = Field(default=0.001, gt=0, le=1)
    beta1: Rate = 0.9
    beta2: Rate = 0.999
    epsilon: float = Field(default=1e-7, gt=0)
    mutation: Rate = 0.1
    """The largest share of a vector's bits that one mutation flips."""
    scaling: Annotated[Literal["vector", "feature"], AnyCase] = "vector"
    """Whether min-max scaling takes its bounds from each vector or from each feature."""
    probability_delta: float = Field(default=0.001, ge=1e-12)
    weight_delta: float = Field(default=0.00001, ge=1e-12)


class ClassifierSettings(Model):
    mode: Annotated[Mode, AnyCase] = Mode.DEFAULT
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    paper: PaperSettings = Field(default_factory=PaperSettings)

    @model_validator(mode="before")
    @classmethod
    def _bare_word(cls, data: Any) -> Any:
        return {"mode": data} if isinstance(data, str) else data
