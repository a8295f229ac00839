"""The paper's task, solved exactly: the bits at 1 must be a signature, no more and no fewer."""

import numpy as np

from coordinator.classifier.codebook import Codebook
from coordinator.classifier.decision import Decision, Evidence


class Exact:
    """A lookup. The task has no noise, so there is nothing to learn."""

    def __init__(self, codebook: Codebook):
        self._codebook = codebook
        self._signatures: dict[bytes, list[int]] = {}
        for signature, packed in enumerate(np.packbits(codebook.present, axis=1)):
            self._signatures.setdefault(packed.tobytes(), []).append(signature)

    def decide(self, evidence: Evidence) -> Decision:
        pairs = [
            (row, signature)
            for row, packed in enumerate(np.packbits(evidence.ones, axis=1))
            for signature in self._signatures.get(packed.tobytes(), ())
        ]
        row, signature = np.array(pairs, np.intp).reshape(-1, 2).T
        named = evidence.intact(self._codebook)[signature]
        return Decision(row, signature, named.astype(np.float64), named)
