"""KDDI's labelled minutes as a stream of one component: the network, faulty or normal."""

from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from simulations.bench.supervision.factory import Stream
from simulations.kddi.data import UNLABELLED, read_labels, read_views
from simulations.kddi.features import features

_READINGS = 8


def routers(folder: Path) -> tuple[Stream, Stream]:
    """The week to tune on, and the later days to report.

    An engineer would name a few metrics. Here a small tree picks them from the first week alone.
    """
    like, days = read_views(folder / "dataset"), []
    for name in ("dataset", "dataset_eval"):
        views, labels = read_views(folder / name, like), read_labels(folder / name)
        labels = labels[labels.statuses != UNLABELLED]
        labels = labels[labels.times.argsort(kind="stable")]
        table = np.hstack([features(view, labels.times) for view in views.values()])
        days.append((labels.times, table, labels.statuses != 0))
    tree = DecisionTreeClassifier(max_leaf_nodes=2 * _READINGS, random_state=0).fit(*days[0][1:])
    chosen = np.argsort(-tree.feature_importances_, kind="stable")[:_READINGS]
    metrics = tuple(f"feature-{column}" for column in chosen)
    tuning, reported = (
        Stream(
            metrics,
            (),
            times,
            np.zeros(len(times), np.int64),
            table[:, chosen],
            np.zeros((len(times), 0), np.bool_),
            faulty,
        )
        for times, table, faulty in days
    )
    return tuning, reported
