"""A question to the engineer. With its answer, it is an example to learn from."""

from dataclasses import dataclass
from typing import Literal

from vendor_node.supervision.budget import Reason

Reply = Literal["broken", "healthy", "unsure"]
Subject = tuple[str, str]
"""A device, and one of its components or an empty name."""


@dataclass
class Question:
    number: int
    time: float
    """Of the readings."""
    device: str
    component: str
    readings: dict[str, float]
    triggers: list[str]
    """Those that were on."""
    chance: float
    """Of a fault, as it seemed then."""
    reason: Reason
    answer: Reply | None = None

    @property
    def subject(self) -> Subject:
        return self.device, self.component

    @property
    def teaches(self) -> bool:
        return self.answer in ("broken", "healthy")
