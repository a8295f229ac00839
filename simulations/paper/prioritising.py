"""Section 5.11, from the inputs that the paper prints."""

import itertools
from collections import Counter
from typing import Any

import numpy as np

from coordinator import Classifier, priority
from coordinator.classifier.namer import Namer, recipe_of
from coordinator.classifier.vectors import from_words
from coordinator.federation import Federation
from simulations.paper.report import Report

NAMES = ["F1", "F2", "F3", "F4", "F5", "F6"]
SIGNATURES = ["1100111110", "0011111000", "1111110110", "0100111010", "0110111100", "1100001110"]
VECTOR = "1111110110"
# Equation 19 above its diagonal, row by row.
JUDGEMENTS = "1/2 3/5 5/6 3/7 3/8  2/3 4/5 3/4 2/9  5/6 10/11 11/15  13/15 15/17  17/19"
_NETWORKS = 5
EQUATIONS = {
    16: [4.1925264e-4, 3.8881362e-3, 9.9117082e-1, 3.8915547e-3, 6.1742624e-4, 1.2774362e-5],
    18: [0.49341640, 0.49688527, 0.49817710, 0.49688867, 0.49361458, 0.49300992],
    20: [0.09195743, 0.12052826, 0.16204895, 0.16515564, 0.18970770, 0.27060201],
    21: [0.13239743, 0.16096826, 0.20248895, 0.20559564, 0.23014770, 0.23016201],
    22: [0.06532706, 0.07998276, 0.10087536, 0.10215814, 0.11360426, 0.11347216],
}


def federation(classifier: Any) -> Federation:
    judgements: dict[str, dict[str, str]] = {}
    pairs = itertools.combinations(NAMES, 2)
    for (first, second), ratio in zip(pairs, JUDGEMENTS.split(), strict=True):
        judgements.setdefault(first, {})[second] = ratio
    present = [[f"e.{n}" for n, bit in enumerate(bits) if bit == "1"] for bits in SIGNATURES]
    return Federation.of(
        {
            "name": "section-5.11",
            "vendors": {"e": {"bits": len(VECTOR)}},
            "scopes": ["system"],
            "failures": {
                name: {"id": number + 1, "signatures": {"present": present[number]}}
                for number, name in enumerate(NAMES)
            },
            "priorities": {"judgements": judgements},
            "classifier": classifier,
        }
    )


def equations() -> dict[int, list[float]]:
    """Ours. Each filter starts from the paper's own printed vector."""
    papers = federation("paper")
    settings, weights = papers.settings.classifier.paper, list(priority.weights(papers).values())
    deltas = settings.probability_delta, settings.weight_delta
    return {
        18: priority.shape_filter(EQUATIONS[16], deltas[0]).tolist(),
        20: weights,
        21: priority.shape_filter(EQUATIONS[20], deltas[1]).tolist(),
        22: priority.papers_scores(EQUATIONS[16], weights, *deltas).tolist(),
    }


def named(namer: Namer) -> str:
    """What it makes of equation 15."""
    ones, known, _, _ = from_words(namer.federation.layout, [VECTOR])
    return " ".join(naming.failure.name for naming in namer.name(ones, known)) or "nothing"


def trained(mode: str, seed: int) -> Namer:
    return Namer.for_federation(federation({"mode": mode, "seed": seed}))


def as_printed() -> Namer:
    """`classifier: paper`, with a network that stands in for the paper's by giving equation 16."""
    papers = federation("paper")
    logits = np.append(np.log(EQUATIONS[16]), -np.inf)
    layers = ((np.zeros((len(VECTOR), len(logits))), logits),)
    return Namer(papers, Classifier(recipe_of(papers), layers))


def report(seed: int) -> Report:
    def tally(mode: str) -> str:
        names = Counter(named(trained(mode, seed + n)) for n in range(_NETWORKS))
        return ", ".join(f"{name} ({count})" for name, count in names.most_common())

    ours = equations()
    series = {"(16) paper": EQUATIONS[16]}
    for number, values in ours.items():
        series |= {f"({number}) paper": EQUATIONS[number], f"({number}) ours": values}
    gaps = [f"({n}) {np.abs(np.subtract(ours[n], EQUATIONS[n])).max():.1e}" for n in ours]
    return Report(
        "5.11",
        "Prioritisation",
        "The network says F3, and the priorities turn it into F5.",
        ["failure", *series],
        list(zip(NAMES, *series.values(), strict=True)),
        [["(16) paper"], *([f"({n}) paper", f"({n}) ours"] for n in ours)],
        notes=[
            f"Largest differences: {', '.join(gaps)}.",
            f"From the printed probabilities, `classifier: paper` names {named(as_printed())}.",
            f"From {_NETWORKS} networks trained here, it names {tally('paper')}.",
            f"From {_NETWORKS} seeds, the default names {tally('default')}.",
        ],
    )
