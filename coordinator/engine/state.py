"""The engine's parts, wired together for one version of the federation."""

from collections.abc import Mapping

from coordinator import priority
from coordinator.classifier.namer import Namer
from coordinator.engine.board import Board
from coordinator.engine.broadcast import Broadcast
from coordinator.engine.causes import Causes
from coordinator.engine.diagnosis import Diagnosis
from coordinator.engine.entries import Silenced
from coordinator.engine.intake import Intake
from coordinator.engine.join import Vector
from coordinator.engine.paging import Paging
from coordinator.engine.precursors import Precursors
from coordinator.engine.silences import Silences
from coordinator.engine.survey import Survey
from coordinator.federation import Federation


class State:
    def __init__(self, federation: Federation, namer: Namer, secret: bytes):
        self.federation = federation
        self.namer = namer
        self.now = 0.0
        self.weights: Mapping[str, float] = priority.weights(federation)
        self.silences: dict[str, Silenced] = {}
        self.unfinished: dict[str, tuple[int, int, int]] = {}
        """By node, a batch that comes in slices: its epoch, its sequence and the rows so far."""
        self.survey: Survey | None = None
        """In a hub: what the regions last said of their bits."""
        self.board = Board(secret)
        self.diagnosis = Diagnosis(federation, namer, self.board)
        self.intake = Intake(federation, self.diagnosis)
        self.causes = Causes(federation, self.board)
        self.silencing = Silences(self.causes, self.silences)
        self.paging = Paging(federation, self.causes, self.silencing)
        self.precursors = Precursors(federation, self.causes)
        self.broadcast = Broadcast(federation, self.weights)

    @property
    def bits(self) -> Mapping[str, Vector]:
        """Of each scope that some node has spoken of, for showing to people."""
        return self.survey.scopes if self.survey else self.intake.scopes
