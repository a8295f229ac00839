"""Three laboratories name a wine's cultivar together, and none shows its measurements.

The data is the UCI wine recognition set (Forina and others, CC BY 4.0), as scikit-learn ships it.
Run: python -m simulations.examples.wine
"""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from coordinator import Classifier, Rates
from coordinator.classifier.arrays import Bools, Floats

COLUMNS_OF_VENDORS = (slice(0, 4), slice(4, 9), slice(9, 13))
BUCKETS = 3


class Vendor:
    """Keeps its columns and its buckets' edges. Only bits come out."""

    def __init__(self, examples: Floats):
        self._edges = np.quantile(examples, np.arange(1, BUCKETS) / BUCKETS, axis=0)

    def bits(self, rows: Floats) -> Bools:
        bucket = (rows[:, None, :] > self._edges).sum(axis=1)
        return np.asarray(bucket[:, :, None] == np.arange(BUCKETS)).reshape(len(rows), -1)


def accuracies(seed: int, examples: int = 30) -> dict[str, float]:
    """Learn from a few labelled wines, and classify all the others."""
    data, labels = load_wine(return_X_y=True)
    classes = np.unique(labels)
    taught, held_out = train_test_split(
        np.arange(len(labels)),
        train_size=examples,
        stratify=labels,
        random_state=seed,
    )
    parts = [Vendor(data[taught, own]).bits(data[:, own]) for own in COLUMNS_OF_VENDORS]
    bits = np.hstack(parts)

    # A cultivar's signature is its commonest bucket in each column.
    shares = np.array([bits[taught][labels[taught] == label].mean(axis=0) for label in classes])
    commonest = shares.reshape(len(classes), -1, BUCKETS).argmax(axis=2)
    signatures = (commonest[:, :, None] == np.arange(BUCKETS)).reshape(len(classes), -1)
    rates = Rates.estimate(signatures, bits[taught], labels[taught])

    vendor_bits, test = [part.shape[1] for part in parts], bits[held_out]
    exclusive = Classifier.train(signatures, vendor_bits, exclusive=True, rates=rates)
    nearest = (test[:, None, :] != signatures).sum(axis=2).argmin(axis=1)
    named = {
        "exclusive": exclusive.predict(test),
        "nearest signature": nearest[:, None] == classes,
        "exact": Classifier.train(signatures, vendor_bits, exact=True).predict(test),
    }
    truth = labels[held_out, None] == classes
    return {name: float((it == truth).all(axis=1).mean()) for name, it in named.items()}
