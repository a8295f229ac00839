"""What the cases that have a word tend to do, counted over the whole history.

A few similar cases cannot show that "flooding" adds a step to any plan, or that a site has its own
instruments. All the cases with that word can.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from vendor_node.advice.cases import Activity, Case, Plan, Step

_SAMPLE = 150
# A word's counts start from this many imagined cases that do as the whole history does.
_DOUBT, _EQUIPMENT_DOUBT = 2, 20
_NEARLY_ALWAYS = 0.7
_LEAST_LIFT = -2.0


class Habit(NamedTuple):
    lifts: Mapping[Activity, float]
    """The log of how much likelier the word makes each activity."""
    never: float
    """The lift of an activity that no case with the word has."""
    implied: Sequence[Activity]
    """Unusual activities that nearly every case with the word has."""
    equipment: Mapping[Step, float]
    """The lift of each piece of equipment, given its activity."""


class Habits:
    def __init__(self, cases: Sequence[Case], uses: Mapping[str, Sequence[int]]):
        self._cases, self._uses = cases, uses
        self._count, self._activities, self._steps = self._tally(range(len(cases)), 20 * _SAMPLE)
        self._kinds: dict[Activity, list[Step]] = defaultdict(list)
        for step in self._steps:
            self._kinds[step.activity].append(step)
        self.of = lru_cache(5000)(self._find)

    def _find(self, word: str) -> Habit:
        count, activities, steps = self._tally(self._uses[word], _SAMPLE)
        lifts, implied, equipment = {}, [], {}
        for activity, times in activities.items():
            usual = max(self._activities[activity], 1) / self._count
            chance = (times + _DOUBT * usual) / (count + _DOUBT)
            lifts[activity] = math.log(chance / usual)
            if chance >= _NEARLY_ALWAYS > 2 * usual:
                implied.append(activity)
            for step in self._kinds.get(activity, ()):
                usual = self._steps[step] / self._activities[activity]
                chance = (steps[step] + _EQUIPMENT_DOUBT * usual) / (times + _EQUIPMENT_DOUBT)
                equipment[step] = math.log(chance / usual)
        return Habit(
            lifts, max(math.log(_DOUBT / (count + _DOUBT)), _LEAST_LIFT), implied, equipment
        )

    def _tally(
        self, numbers: Sequence[int], most: int
    ) -> tuple[int, Counter[Activity], Counter[Step]]:
        """How many of the latest cases were looked at, and how many had each activity and step."""
        plans = [self._cases[number].plan for number in numbers[-most:]]
        steps = Counter([step for plan in plans for step in dict.fromkeys(plan)])
        activities = Counter([it for plan in plans for it in {step[:2]: 0 for step in plan}])
        return len(plans), activities, steps


def support(habits: Sequence[Habit], plan: Plan) -> float:
    """How well a plan accounts for the words: by the step that each favours most, and by all."""
    activities = [step[:2] for step in plan]
    total = 0.0
    for habit in habits:
        lifts = [habit.lifts.get(it, habit.never) for it in activities]
        total += (max(lifts) + sum(lifts) / len(lifts)) / 2
    return total
