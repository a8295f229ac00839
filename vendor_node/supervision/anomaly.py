"""The anomaly trigger: an online one-class SVM around the readings of healthy components."""

import numpy as np
from sklearn.linear_model import SGDOneClassSVM

from vendor_node.supervision.scale import Floats

_WAVES = 64
_OUTLIERS = 0.03


class Anomaly:
    """Random Fourier features stand in for a Gaussian kernel. It is quiet until it has learned."""

    def __init__(self, readings: int):
        random = np.random.default_rng(0)
        self._frequencies = random.normal(0, 0.5 / np.sqrt(readings), (readings, _WAVES))
        self._svm = SGDOneClassSVM(nu=_OUTLIERS, random_state=0)
        self._normal, self._edge = np.zeros(2 * _WAVES), -np.inf

    def learn(self, healthy: Floats) -> None:
        waves = self._waves(healthy)
        self._normal = self._svm.partial_fit(waves).coef_
        # The SVM's own offset swings widely from batch to batch.
        self._edge = float(np.quantile(waves @ self._normal, _OUTLIERS))

    def __call__(self, readings: Floats) -> bool:
        # scikit-learn's own `predict` spends longer on checks than a whole step takes.
        return bool(self._waves(readings) @ self._normal < self._edge)

    def _waves(self, readings: Floats) -> Floats:
        phases = readings @ self._frequencies
        return np.asarray(np.concatenate([np.cos(phases), np.sin(phases)], axis=-1) / _WAVES**0.5)
