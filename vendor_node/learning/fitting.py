"""Training at a single site, whose examples are all at hand."""

import logging
from pathlib import Path

from corrobit.times import format_time
from vendor_node.learning.checking import check
from vendor_node.learning.history import Examples, History
from vendor_node.learning.outcome import Report, save
from vendor_node.learning.scaling import Summary
from vendor_node.learning.steps import STEPS, Model
from vendor_node.learning.task import Task
from vendor_node.learning.training import train

log = logging.getLogger(__name__)


def fit(task: Task, history: History, beside: Path) -> Report:
    history.require(task.failures)
    cut = history.cut(task.failures)
    examples = history.examples(task.failures, before=cut)
    since = format_time(round(cut))
    log.info("learning from %d rows before %s", len(examples.values), since)
    model = learn(task, examples)
    report = save(task, model, check(history, task.failures, model, cut), beside)
    return report | {"rows": len(examples.values), "checked_since": since}


def learn(task: Task, examples: Examples) -> Model:
    return train(
        task, Summary.of(examples), lambda step, model, seed: STEPS[step](examples, model, seed)
    )
