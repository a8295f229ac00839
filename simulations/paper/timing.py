"""Section 5.12: what Table 3 costs, by the paper's recipe and by `exact=True`."""

import time
import timeit

import numpy as np

from coordinator import Classifier, priority
from coordinator.classifier.arrays import Bools, Ints
from coordinator.classifier.codebook import Codebook
from coordinator.classifier.paper import DataSet, Training
from coordinator.classifier.progress import Progress
from simulations.paper.report import Cell, Report
from simulations.paper.trial import Setup, mistakes

TIMED_STEPS = 3
TEST_VECTORS = 10_000


def report(setup: Setup, seed: int, progress: Progress) -> Report:
    signatures = setup.signatures(seed)
    training = Training(Codebook.of(signatures), setup.settings, seed)
    generating, stepping = [], []
    with training.descent.threads():
        for number in range(1 + TIMED_STEPS):
            started = time.process_time()
            batch = training.data.batch(number)
            generated = time.process_time()
            training.descent.step(*batch, setup.settings.learning_rate)
            generating.append(generated - started)
            stepping.append(time.process_time() - generated)
            progress("5.12", number + 1, 1 + TIMED_STEPS)
    # The first step also pays for its memory, so it is left out.
    recipe = np.mean(stepping[1:]) * training.total_steps
    data = np.mean(generating[1:]) * setup.settings.samples / setup.settings.batch

    ones, labels = fresh_vectors(setup, signatures, seed + 1)
    started = time.process_time()
    wrong = mistakes(Classifier.train(signatures, exact=True), ones, labels)
    exact = time.process_time() - started

    values = np.random.default_rng(seed).dirichlet(np.full(1000, 0.01))
    filtering = timeit.timeit(lambda: priority.shape_filter(values, 1e-5), number=1000) / 1000
    rows: list[list[Cell]] = [
        ["generate the data", 4200, float(data)],
        ["train the network", 750, float(recipe)],
        ["exact: train and test", None, exact],
        ["filter 1000 values", 0.164, filtering],
    ]
    return Report(
        "5.12",
        f"Time at {setup.failures} failures x {setup.events} events",
        "Its times are wall time on 12 logical cores.",
        ["work", "paper s", "our CPU s"],
        rows,
        [["paper s", "our CPU s"]],
        logarithmic=True,
        notes=[
            f"The first two are extrapolated from {TIMED_STEPS} of {training.total_steps} steps.",
            f"`exact=True` made {wrong} errors on {len(labels):,} fresh vectors, a third of them "
            f"one flip from a signature, in 1/{recipe / exact:,.0f} of the network's CPU time.",
        ],
    )


def fresh_vectors(setup: Setup, signatures: Bools, seed: int) -> tuple[Bools, Ints]:
    """Equal shares of signatures, the paper's invalid vectors, and signatures with one flip."""
    flipped = TEST_VECTORS // 3
    settings = setup.using(
        samples=TEST_VECTORS - flipped, batch=TEST_VECTORS, test_share=0
    ).settings
    ones, labels = DataSet(Codebook.of(signatures), settings, seed).vectors(0)
    random = np.random.default_rng(seed)
    near = signatures[random.integers(setup.failures, size=flipped)]
    near[np.arange(flipped), random.integers(setup.events, size=flipped)] ^= True
    return np.vstack([ones, near]), np.concatenate([labels, np.full(flipped, setup.failures)])
