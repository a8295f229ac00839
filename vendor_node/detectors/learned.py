"""A fault with no known limit, learned from an engineer's answers to a few questions a day."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from corrobit.config import AnyCase, FieldError, OneOrMore
from vendor_node.detectors.base import Names, ReadingDetector, State

ANOMALY = "(anomaly)"
RESULT = "(result)"

_LARGEST = 1e100


@dataclass(slots=True)
class Gathered(State):
    values: dict[str, float] = field(default_factory=dict)
    fresh: list[str] = field(default_factory=list)
    """The metrics that have come since the last step."""
    lapped: bool = False
    """Whether one of those has come twice, so that the others are not worth waiting for."""


class Learned(ReadingDetector):
    """Gathers the readings. `vendor_node.supervision` learns, asks and sets the level."""

    learned: Names = Field(min_length=1, max_length=32)
    triggers: Names = ()
    """Detectors, as they stand for the same component or its whole device."""
    scope_triggers: Names = ()
    """Detectors, as they stand at any of the component's scopes."""
    results: Annotated[tuple[Annotated[int, Field(ge=1)], ...], OneOrMore] = ()
    """Failures that count as an outside report while they are open at such a scope."""
    anomaly: bool = False
    budget: int = Field(10, ge=1, le=1000)
    """The most questions in any 24 hours."""
    cutoff: float | None = Field(None, gt=0, lt=1)
    """Without one it follows how common faults seem."""
    learn: int = Field(30, ge=2, le=500)
    learner: Annotated[Literal["curves", "xcsf"], AnyCase] = "curves"

    asks = learns = True

    @field_validator("learned", mode="before")
    @classmethod
    def _is_a_list_of_metrics(cls, value: object) -> object:
        """Taken for one name, a list without its brackets would wait for ever for a reading."""
        if isinstance(value, str) and "," in value:
            raise ValueError(f'needs brackets: [{value}], or ["{value}"] if that is one metric')
        if value == []:
            raise ValueError("names no metric. Give at least one")
        return value

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        metrics = [name.lower() for name in self.learned]
        for key, names in (("learned", metrics), ("triggers", list(self.operands()))):
            if twice := [name for name in names if names.count(name) > 1]:
                raise FieldError(f'names "{twice[0]}" twice. Remove one.', key)
        return self

    def inputs(self) -> tuple[str, ...]:
        return self.learned

    def operands(self) -> tuple[str, ...]:
        return (*self.triggers, *self.scope_triggers)

    def under(self, prefix: str) -> Self:
        lists = {"triggers": self.triggers, "scope_triggers": self.scope_triggers}
        renamed = {key: tuple(prefix + name for name in names) for key, names in lists.items()}
        return self.model_copy(update=renamed)

    def trigger_names(self) -> tuple[str, ...]:
        return (*self.operands(), *[RESULT] * bool(self.results), *[ANOMALY] * self.anomaly)

    def start(self) -> Gathered:
        return Gathered()

    def read(self, state: Gathered, metric: str, value: float, time: float) -> None:
        if not abs(value) < _LARGEST:
            state.values.pop(metric, None)
            state.level = None
            return
        state.values[metric] = value
        if metric in state.fresh:
            state.lapped = True
        else:
            state.fresh.append(metric)

    def is_whole(self, state: Gathered) -> bool:
        return len(state.values) == len(self.learned)

    def take_step(self, state: Gathered) -> bool:
        """Whether a round of readings is in. Half of one would mix the new with the old."""
        if not (self.is_whole(state) and (state.lapped or len(state.fresh) == len(self.learned))):
            return False
        state.fresh, state.lapped = [], False
        return True
