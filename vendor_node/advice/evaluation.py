"""Scoring each method on a history's latest cases, when it knows only the earlier ones."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import count
from statistics import fmean

from corrobit.errors import InputError
from corrobit.pace import Pace
from vendor_node.advice.adviser import Adviser
from vendor_node.advice.cases import Case, Plan, Question
from vendor_node.advice.scores import Scorer, lese_scores, library_scorer

log = logging.getLogger(__name__)

_HELD_OUT, _MOST_HELD_OUT = 5, 1000

Method = Callable[[str], Plan]


def split(cases: Sequence[Case]) -> tuple[Sequence[Case], Sequence[Case]]:
    """The earlier cases, and the latest fifth."""
    if not (held := min(len(cases) // _HELD_OUT, _MOST_HELD_OUT)):
        fix = f"Record at least {_HELD_OUT}."
        raise InputError(f"the history has too few cases to hold some out. {fix}")
    return cases[:-held], cases[-held:]


def methods(known: Sequence[Case], base: str | None, epochs: int, seed: int) -> dict[str, Method]:
    """With a `base`, also that model, fine-tuned afresh so that it has seen no later case."""
    [(commonest, _)] = Counter(case.plan for case in known).most_common(1)
    adviser = Adviser(known)
    found: dict[str, Method] = {
        "commonest": lambda _: commonest,
        "default": lambda description: adviser.advise(Question(description)).steps,
    }
    if base:
        from vendor_node.advice.language import LanguageModel

        model, seeds = LanguageModel(base, known), count(seed)
        model.fine_tune(epochs, seed)
        found["fine_tuned"] = lambda description: model.plan(description, seed=next(seeds))
        found["fine_tuned_greedy"] = lambda description: model.plan(description, temperature=0)
    return found


def evaluate(methods: dict[str, Method], later: Sequence[Case]) -> dict[str, dict[str, float]]:
    """Each method's mean scores, in which giving no steps counts as 0."""
    scorers: list[Scorer] = [lese_scores]
    if find_spec("rouge_score"):
        scorers.append(library_scorer())
    else:
        log.info("BLEU, ROUGE and METEOR come with the extra `scores`")
    return {name: _score(name, method, later, scorers) for name, method in methods.items()}


def _score(
    name: str, method: Method, later: Sequence[Case], scorers: Sequence[Scorer]
) -> dict[str, float]:
    rows, pace = [], Pace(10)
    for number, case in enumerate(later, 1):
        began = time.process_time()
        plan = method(case.description)
        cost = {"answered": 100.0 * bool(plan), "cpu_ms": 1000 * (time.process_time() - began)}
        scores = {key: it for scorer in scorers for key, it in scorer(case.plan, plan).items()}
        rows.append(scores | cost)
        if pace.is_due():
            log.info("scoring %s: case %d of %d", name, number, len(later))
    return {key: fmean(row[key] for row in rows) for key in rows[0]}
