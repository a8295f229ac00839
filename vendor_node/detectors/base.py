"""What every detector is: its entry in the node file, and how it moves a small state.

The monitor keeps one state for each device and component. A detector works on event time alone,
and reads no clock: it asks to be woken by setting `due`.
"""

from abc import abstractmethod
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field

from corrobit.bits import MAX_VENDOR_BITS
from corrobit.config import Duration, Model, OneOrMore

_LONGEST_WAIT = 100 * 366 * 86400


def _on_the_calendar(seconds: float) -> float:
    if seconds > _LONGEST_WAIT:
        raise ValueError("is more than 100 years. Shorten it.")
    return seconds


Bit = Annotated[int, Field(ge=0, lt=MAX_VENDOR_BITS)]
Wait = Annotated[Duration, AfterValidator(_on_the_calendar)]
Period = Annotated[Duration, Field(gt=0), AfterValidator(_on_the_calendar)]
Names = Annotated[tuple[str, ...], OneOrMore]

DEFAULT_HOLD = 60.0


@dataclass(slots=True)
class State:
    """Subclasses add what their kind must remember, as values that JSON can hold."""

    level: int | None = None
    """None for unknown, 0 for off, and n while the detector's nth output is on."""
    due: float = inf


class Detector(Model):
    bit: Bit | None = None
    """Without one the detector is private, and only feeds others."""
    description: str = ""
    devices: Names = ()
    """Globs that narrow the detector to some devices."""
    expire: Period | None = None
    """Turn unknown after this long without news."""
    tests: tuple[Any, ...] = ()
    """Read by `vendor_node.offline.samples`, which a running node does without."""

    awaits: ClassVar[bool] = False
    """Whether silence raises it, so that its wait must start again after a source was lost."""
    asks: ClassVar[bool] = False
    """Whether its level comes from a model, which `vendor_node.classifiers` calls."""
    learns: ClassVar[bool] = False
    """Whether that model is instead learned on the job, by `vendor_node.supervision`."""

    def outputs(self) -> tuple[int | None, ...]:
        """The bit of each output. At most one output is on at a time."""
        return (self.bit,)

    def operands(self) -> tuple[str, ...]:
        """The other detectors that this one relies on."""
        return ()

    def under(self, prefix: str) -> Self:
        """The same detector, with `prefix` before the name of each operand."""
        return self

    def start(self) -> State:
        return State()

    def elapse(self, state: Any) -> None:
        """`state.due` has come. Set the next one, or infinity."""
        state.level, state.due = 0, inf


class LineDetector(Detector):
    reconcile: str | None = None
    """A detector of readings whose 0, for the same component, clears this one."""

    def operands(self) -> tuple[str, ...]:
        return (self.reconcile,) if self.reconcile else ()

    def under(self, prefix: str) -> Self:
        return self.model_copy(update={"reconcile": self.reconcile and prefix + self.reconcile})

    def start(self) -> State:
        return State(0)

    @abstractmethod
    def patterns(self) -> tuple[str, ...]:
        """A line that matches several is seen once for each, in this order."""

    @abstractmethod
    def see(self, state: Any, pattern: int, time: float, repeats: int) -> bool:
        """Take a line, and say whether it is an occurrence of the event, which renews a 1."""


class ReadingDetector(Detector):
    @abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The metrics that it reads."""

    @abstractmethod
    def read(self, state: Any, metric: str, value: float, time: float) -> None:
        """Take a reading, no older than the last. `value` is NaN where there is none."""
