"""What a pupil needs of a learner."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from vendor_node.supervision.scale import Floats


class Opinion(NamedTuple):
    chance: float
    """That the component is broken."""
    worth: float
    """Of an answer here. At 0 none is wanted."""


class Examples(NamedTuple):
    """A row for each answer, oldest first. Readings are scaled, and triggers are 0 or 1."""

    readings: Floats
    triggers: Floats
    broken: Sequence[bool]
    weights: Floats


class Learner(Protocol):
    def opinion(self, readings: Floats, triggers: Floats, cutoff: float) -> Opinion:
        """A chance from `cutoff` up will count as broken."""

    def study(self, examples: Examples) -> None:
        """Know these and nothing else, so that a corrected answer leaves no trace."""
