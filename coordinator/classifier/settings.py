"""The `classifier` and `noise` sections of `federation.yaml`."""

from corrobit.config import Model


class ClassifierSettings(Model):
    seed: int = 0


class Noise(Model):
    lost: float = 0.1
    stray: float = 0.01
    silent: float = 0.1
