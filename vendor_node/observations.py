"""What a source hands to the detectors. None of it ever leaves the node."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

Product = Literal["lines", "readings"]


class Reading(NamedTuple):
    """One measurement. `component` is empty for the whole device; NaN means "no value"."""

    time: float
    device: str
    component: str
    metric: str
    value: float


class Sink(Protocol):
    """Where one source delivers. The runner gives each source its own and adds the time."""

    def lines(self, block: bytes, sender: str | None = None) -> None:
        """Whole log lines, joined by newlines. `sender` is the device of lines that name none."""

    def readings(self, readings: Sequence[Reading]) -> None:
        """Measurements, oldest first."""

    def up(self, device: str | None = None) -> None:
        """The source works, or one device that it polls answers."""

    def down(self, reason: str, device: str | None = None) -> None:
        """The source, or one device that it polls, is lost: the bits that it feeds are unknown."""
