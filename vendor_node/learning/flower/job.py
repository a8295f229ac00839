"""A task with what it takes to spread it over sites: the app's run config."""

import json

from pydantic import Field

from vendor_node.detectors.base import Period
from vendor_node.learning.task import Task
from vendor_node.learning.training import ROUNDS

MAX_SITES = 1000


class Job(Task):
    rounds: int = Field(ROUNDS, ge=1, le=100)
    secure: bool = False
    sites: int = Field(2, ge=1, le=MAX_SITES)
    """How many to wait for at the start."""
    min_sites: int = Field(2, ge=2, le=MAX_SITES)
    patience: Period = 120
    report: str = ""
    """A file for the outcome as JSON. Without one it goes to the run's log."""

    def as_toml(self) -> str:
        lists = {"metrics": ",".join(self.metrics), "failures": ",".join(self.failures)}
        durations = {"lead": f"{self.lead:f}", "patience": f"{self.patience:f}"}
        values = self.model_dump(mode="json") | lists | durations
        return "".join(
            f"{key.replace('_', '-')} = {json.dumps(value, ensure_ascii=False)}\n"
            for key, value in values.items()
        )
