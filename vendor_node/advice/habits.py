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
_DOUBT, _EQUIPMENT_DOUBT = 2, 3
# Standard deviations by which a word's equipment must differ from the usual to count at all.
_BY_CHANCE = 3.0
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
        lifts, implied = {}, []
        for activity, times in activities.items():
            usual = max(self._activities[activity], 1) / self._count
            chance = (times + _DOUBT * usual) / (count + _DOUBT)
            lifts[activity] = math.log(chance / usual)
            if chance >= _NEARLY_ALWAYS > 2 * usual:
                implied.append(activity)
        never = max(math.log(_DOUBT / (count + _DOUBT)), _LEAST_LIFT)
        return Habit(lifts, never, implied, self._equipment(activities, steps))

    def _equipment(self, activities: Counter[Activity], steps: Counter[Step]) -> dict[Step, float]:
        """Nothing, unless a chi-squared test over all activities shows that the word has a taste.

        Most words have none, and their chance leanings would together drown the one that has.
        """
        lifts, misfit, freedom = {}, 0.0, 0
        for activity, times in activities.items():
            if len(kinds := self._kinds.get(activity, ())) > 1:
                freedom += len(kinds) - 1
                for step in kinds:
                    usual = self._steps[step] / self._activities[activity]
                    misfit += (steps[step] - times * usual) ** 2 / (times * usual)
                    chance = (steps[step] + _EQUIPMENT_DOUBT * usual) / (times + _EQUIPMENT_DOUBT)
                    lifts[step] = math.log(chance / usual)
        return lifts if misfit > freedom + _BY_CHANCE * math.sqrt(2 * freedom) else {}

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
