"""From observations to an edited federation: first its signatures, then the noise about them."""

from coordinator.federation.editing import Editor
from coordinator.learning import noise
from coordinator.learning.observing import Observations
from coordinator.learning.proposals import propose
from coordinator.learning.revision import Revision, apply


def calibrate(
    editor: Editor, found: Observations, signatures: bool = True
) -> tuple[list[Revision], list[noise.Estimate]]:
    """Only rates and bits' names reach the file. No example is ever trained on."""
    revisions = propose(editor.federation(), found) if signatures else []
    apply(revisions, editor)
    estimates = noise.estimate(editor.federation(), found)
    noise.write(estimates, editor, found.is_complete)
    return revisions, estimates
