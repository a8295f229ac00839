"""The default method: the consensus of the most similar past cases."""

from collections.abc import Sequence

from vendor_node.advice.cases import Advice, Case, Plan, Question
from vendor_node.advice.consensus import after, consensus
from vendor_node.advice.similar import Index

_VOTERS = 30
# A case that is nine tenths as similar as the best has three quarters of its say.
_SHARPNESS = 3
_LEAST_SAY = 0.05
_SAY_FOR_EACH_STEP_MISSED = 0.2


class Adviser:
    """`cases` are oldest first."""

    def __init__(self, cases: Sequence[Case]):
        self._index = Index(cases)

    def advise(self, question: Question) -> Advice:
        if not (similar := self._index.find(question)):
            return Advice()
        best = similar[0][1]
        says = [
            (similarity / best) ** _SHARPNESS * _fit(case.plan, question.done)
            for case, similarity in similar
        ]
        least = max(says) * _LEAST_SAY
        loudest = sorted(range(len(says)), key=says.__getitem__, reverse=True)[:_VOTERS]
        voters = sorted(it for it in loudest if says[it] >= least)
        votes = [(after(similar[it][0].plan, question.done), says[it]) for it in voters]
        return Advice(consensus(votes), [similar[it] for it in voters])


def _fit(plan: Plan, done: Plan) -> float:
    """Cases that began the same way say more about how this one goes on."""
    if not done:
        return 1
    missed = {step.activity for step in done} - {step.activity for step in plan}
    return _SAY_FOR_EACH_STEP_MISSED ** len(missed)
