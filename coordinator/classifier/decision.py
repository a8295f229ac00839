"""What each mode of the classifier is asked, and what it answers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from coordinator.classifier.arrays import Bools, Floats, Ints
from coordinator.classifier.codebook import Codebook


@dataclass(frozen=True, slots=True)
class Evidence:
    ones: Bools
    """(vectors, bits). A bit at 1 is always known."""
    known: Bools
    favour: Floats | None = None
    """For each signature: -inf where it may not be named, else a hair's weight to settle ties."""
    ignored: Bools | None = None
    """For each of `Codebook.entries`: a 1 there counts as missing."""

    def intact(self, codebook: Codebook) -> Bools:
        """The signatures that may be named and have no ignored bit."""
        intact = np.ones(len(codebook.present), np.bool_)
        if self.favour is not None:
            intact &= np.isfinite(self.favour)
        if self.ignored is not None:
            intact[codebook.entries.signature[self.ignored]] = False
        return intact


@dataclass(frozen=True, slots=True)
class Decision:
    """An item for each signature that was weighed for a vector."""

    row: Ints
    signature: Ints
    confidence: Floats
    named: Bools


class Decider(Protocol):
    def decide(self, evidence: Evidence) -> Decision: ...
