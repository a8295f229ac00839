"""Sections 5.1 to 5.10 and 5.13: one parameter varied at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import mean

from coordinator.classifier.progress import Progress
from simulations.paper.report import Cell, Report
from simulations.paper.trial import TABLE_2, TABLE_3, TENTH_OF_TABLE_3, Setup, Trial, trial

_RECIPE, _PAPER, _EXACT, _CPU = "recipe error %", "paper error %", "exact error %", "recipe CPU s"

# Each section keeps the configuration that the one before it ended with.
_WIDE = replace(TABLE_2, events=200).using(samples=5000)
_MANY = replace(_WIDE, failures=100).using(samples=10_000)


@dataclass(frozen=True)
class Sweep:
    varied: str
    stated: str
    setups: Mapping[Cell, Setup]
    figures: Mapping[Cell, float] = field(default_factory=dict)
    """The errors that the paper's text gives."""

    def run(self, section: str, seeds: range, progress: Progress) -> Report:
        rows: list[list[Cell]] = []
        for value, setup in self.setups.items():
            trials: list[Trial] = []
            for seed in seeds:
                progress(
                    section, len(rows) * len(seeds) + len(trials), len(self.setups) * len(seeds)
                )
                trials.append(trial(setup, seed))
            error, exact = mean(it.error for it in trials), mean(it.exact_error for it in trials)
            seconds = mean(it.seconds for it in trials)
            rows.append([value, self.figures.get(value), 100 * error, 100 * exact, seconds])
        progress(section, 1, 1)
        errors = [_PAPER, _RECIPE, _EXACT] if self.figures else [_RECIPE, _EXACT]
        columns = [self.varied, _PAPER, _RECIPE, _EXACT, _CPU]
        title = f"Errors by {self.varied}"
        return Report(section, title, self.stated, columns, rows, [errors, [_CPU]])


def sweeps(full: bool) -> dict[str, Sweep]:
    large = TABLE_3 if full else TENTH_OF_TABLE_3
    return {
        "5.1": Sweep(
            "test vectors of 500",
            "A test set of 50 does best.",
            {size: TABLE_2.using(test_share=size / 500) for size in (5, 50, 100)},
            {5: 28, 50: 24, 100: 29},
        ),
        "5.2": Sweep(
            "training vectors",
            "Errors fall as the data grows.",
            {size * 9 // 10: TABLE_2.using(samples=size) for size in (1000, 2000, 3000)},
        ),
        "5.3": Sweep(
            "events",
            "Errors fall with more events.",
            {events: replace(_WIDE, events=events) for events in (50, 100, 200)},
        ),
        "5.4": Sweep(
            "failures / training vectors",
            "More failures raise the errors, and more data brings them down again.",
            {"50 / 4500": _WIDE, "100 / 4500": _MANY.using(samples=5000), "100 / 9000": _MANY},
        ),
        "5.5": Sweep(
            "share of events at 1",
            "The wider range has slightly more errors.",
            {"50-80%": _MANY, "30-80%": replace(_MANY, alpha=(0.3, 0.8))},
        ),
        "5.6": Sweep(
            "epochs",
            "Errors fall with more epochs.",
            {epochs: _MANY.using(epochs=epochs) for epochs in (10, 20, 30)},
        ),
        "5.7": Sweep(
            "batch size",
            "Larger batches have more errors and train faster.",
            {batch: _MANY.using(batch=batch) for batch in (100, 500, 1000)},
        ),
        "5.8": Sweep(
            "threshold",
            "0.75 has fewer errors than 0.5.",
            {threshold: _MANY.using(threshold=threshold) for threshold in (0.5, 0.75)},
        ),
        "5.9": Sweep(
            f"hidden layers, {large.failures} failures x {large.events} events",
            "Errors fall with more hidden layers, at 1000 x 3000.",
            {layers: large.using(hidden_layers=layers) for layers in range(1, 6)},
        ),
        "5.10": Sweep(
            "learning rate",
            "Higher rates have far more errors.",
            {rate: _MANY.using(learning_rate=rate) for rate in (0.001, 0.01, 0.1)},
        ),
    }


def loss(seed: int) -> Report:
    rows = list(enumerate(trial(_MANY, seed).losses, 1))
    return Report("5.13", "Cross entropy", "The loss falls.", ["epoch", "loss"], rows, [["loss"]])
