"""The default method: the consensus of the most similar past cases."""

import math
from collections.abc import Sequence

from vendor_node.advice.cases import Advice, Case, Plan, Question
from vendor_node.advice.consensus import after, consensus
from vendor_node.advice.habits import support
from vendor_node.advice.similar import Index

_VOTERS = 30
_LEAST_SAY = 0.05
# A case's say is its similarity, times e to these for each unit of support and each step missed.
_SUPPORT, _STEP_MISSED = 0.5, 2.5


class Adviser:
    """`cases` are oldest first."""

    def __init__(self, cases: Sequence[Case]):
        self._index = Index(cases)

    def advise(self, question: Question) -> Advice:
        similar, habits = self._index.find(question)
        if not similar:
            return Advice()
        logs = [
            math.log(similarity)
            + _SUPPORT * support(habits, case.plan)
            - _STEP_MISSED * _missed(case.plan, question.done)
            for case, similarity in similar
        ]
        best = max(logs)
        says = [math.exp(it - best) for it in logs]
        loudest = sorted(range(len(says)), key=says.__getitem__, reverse=True)[:_VOTERS]
        voters = sorted(it for it in loudest if says[it] >= _LEAST_SAY)
        votes = [(after(similar[it][0].plan, question.done), says[it]) for it in voters]
        return Advice(consensus(votes, habits), [similar[it] for it in voters])


def _missed(plan: Plan, done: Plan) -> int:
    """Cases that began the same way say more about how this one goes on."""
    return len({step.activity for step in done} - {step.activity for step in plan})
