"""The share of vectors whose set of failures is wrong, on generated field evidence.

Each rule is tuned on vectors of the very task, and tuned again at each level of noise. The
classifier sees none of them, and is not trained again.
"""

import logging
import time
from collections.abc import Callable

import numpy as np

from coordinator import Classifier, PaperSettings
from coordinator.classifier.arrays import to_masks
from simulations.bench import Case, Cases
from simulations.bench.field_task import Rule, Task, Vectors

log = logging.getLogger(__name__)

SIZES = ((50, 100, 4), (1000, 3000, 8))
QUICK_SIZES = ((50, 100, 4), (100, 400, 8))
# Beyond this width the paper's network takes most of an hour to train.
_PAPERS_WIDEST = 100
_SINGLE_VECTORS = 2000


def run(seed: int, quick: bool) -> Cases:
    cases: Cases = {}
    for failures, bits, vendors in QUICK_SIZES if quick else SIZES:
        log.info("%d failures, %d bits, %d vendors", failures, bits, vendors)
        found = _compare(Task(failures, bits, vendors, seed), 2000 if quick else 20_000, seed)
        cases |= {f"{failures}x{bits} {name}": case for name, case in found.items()}
    return cases


def _compare(task: Task, count: int, seed: int) -> Cases:
    started = time.perf_counter()
    model = Classifier.train(task.signatures, task.vendor_bits, task.noise, seed)
    log.info("trained in %.1f s", time.perf_counter() - started)

    def case(vectors: Vectors, rule: Rule) -> Case:
        ours = vectors.wrong(model.predict(vectors.ones, vectors.known))
        return {"ours": ours, "baseline": vectors.wrong(rule(vectors))}

    tuning, test = task.vectors(count), task.vectors(count)
    cases = {
        "errors, k-of-n": case(test, task.best_k_of_n(tuning)),
        "errors, all bits": case(test, task.all_bits),
        "errors, nearest": case(test, task.best_nearest(tuning)),
    }
    if task.signatures.shape[1] <= _PAPERS_WIDEST:
        cases["errors, paper"] = case(test, _papers_recipe(task, tuning, seed))
    _log_speed(model, test)
    for name, noise in (("half", 0.5), ("twice", 2.0)):
        rule = task.best_k_of_n(task.vectors(count, noise))
        cases[f"errors at {name} the noise, k-of-n"] = case(task.vectors(count, noise), rule)
    return cases


def _papers_recipe(task: Task, tuning: Vectors, seed: int) -> Rule:
    """The best of its readings on the tuning vectors."""
    samples = min(5000, len(tuning.ones))
    models = [
        Classifier.train(task.signatures, seed=seed, paper=settings)
        for settings in (
            PaperSettings(samples=samples),
            PaperSettings(samples=samples, scaling="feature", mutation=0.5, hidden_layers=1),
            PaperSettings(samples=samples, scaling="feature", hidden_layers=1),
        )
    ]
    best = min(models, key=lambda model: tuning.wrong(model.predict(tuning.ones)))
    return lambda vectors: best.predict(vectors.ones)


def _log_speed(model: Classifier, vectors: Vectors) -> None:
    ones, known = to_masks(vectors.ones), to_masks(vectors.known)
    batches = [_seconds(model.predict_masks, ones, known) for _ in range(5)]
    singles = [
        _seconds(model.predict_masks, ones[at : at + 1], known[at : at + 1])
        for at in range(min(_SINGLE_VECTORS, len(ones)))
    ]
    log.info(
        "one vector takes %.3f ms (99%% take under %.3f); batches reach %.0f vectors/s",
        np.mean(singles) * 1000,
        np.quantile(singles, 0.99) * 1000,
        len(ones) / np.median(batches),
    )


def _seconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started
