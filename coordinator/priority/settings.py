"""The `priorities` section of `federation.yaml`."""

from collections.abc import Collection

from corrobit.config import FieldError, Model
from corrobit.text import suggest


class PrioritySettings(Model):
    weights: dict[str, float] | None = None

    def check(self, failures: Collection[str]) -> None:
        for name in self.weights or ():
            if name not in failures:
                message = f"is no failure. {suggest(name, failures)}"
                raise FieldError(message, "priorities", "weights", name)
