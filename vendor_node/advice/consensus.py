"""The one plan that is closest to several weighted plans."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from rapidfuzz.distance import Indel

from vendor_node.advice.cases import Activity, Plan, Step
from vendor_node.advice.habits import Habit

_STARTS = 8
_MOST_EDITS = 6
# Against the votes: what a step that a word implies is worth, and a word's habits of equipment.
_IMPLIED, _HABIT = 0.2, 1.5


def consensus(votes: Sequence[tuple[Plan, float]], habits: Sequence[Habit] = ()) -> Plan:
    """What to do is settled first, so that equipment of one kind does not split the vote."""
    letters: dict[Activity, str] = {}
    spelled: dict[str, float] = defaultdict(float)
    equipment: dict[str, dict[Step, float]] = defaultdict(lambda: defaultdict(float))
    for plan, weight in votes:
        word = [letters.setdefault(step.activity, chr(len(letters))) for step in plan]
        spelled["".join(word)] += weight
        for at, (letter, step) in enumerate(zip(word, plan, strict=True)):
            # A second measurement may well be a check with another instrument.
            equipment[letter * word[: at + 1].count(letter)][step] += weight
    implied = {letters[it] for habit in habits for it in habit.implied if it in letters}
    median = _median(spelled, implied)
    ballots = [equipment[it * median[: at + 1].count(it)] for at, it in enumerate(median)]
    return tuple(_elected(ballot, habits) for ballot in ballots if ballot)


def _elected(ballot: Mapping[Step, float], habits: Sequence[Habit]) -> Step:
    def standing(step: Step) -> float:
        return math.log(ballot[step]) + _HABIT * sum(it.equipment.get(step, 0) for it in habits)

    return max(ballot, key=standing)


def after(plan: Plan, done: Plan) -> Plan:
    """What a plan has left, past the furthest of the steps that are done."""
    rest, reached = list(plan), 0
    for step in done:
        activities = [it.activity for it in rest]
        if step.activity in activities:
            del rest[at := activities.index(step.activity)]
            reached = at if at >= reached else reached - 1
    return tuple(rest[reached:])


def _median(words: Mapping[str, float], implied: Set[str]) -> str:
    """The most central word, then single edits of it while they bring it closer to the rest."""

    total = sum(words.values())

    def closeness(word: str) -> float:
        votes = [weight * Indel.normalized_similarity(word, it) for it, weight in words.items()]
        return sum(votes) / total + _IMPLIED * len(implied & set(word))

    leading = sorted(words, key=words.__getitem__, reverse=True)
    having = [next(word for word in leading if it in word) for it in sorted(implied)]
    leading = leading[:_STARTS] + having
    best = max(leading, key=closeness)
    for _ in range(_MOST_EDITS):
        better = max(dict.fromkeys([best, *_towards(best, leading)]), key=closeness)
        if better == best:
            break
        best = better
    return best


def _towards(word: str, others: Sequence[str]) -> Iterator[str]:
    for other in others:
        for edit in Indel.editops(word, other):
            head, tail = word[: edit.src_pos], word[edit.src_pos :]
            yield head + (other[edit.dest_pos] + tail if edit.tag == "insert" else tail[1:])
