"""Arrays and settings in Flower's records."""

from collections.abc import Iterable

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, RecordDict
from numpy.typing import ArrayLike

from vendor_node.learning.history import Floats

SUMMARISE, STEP, CHECK = "query.summary", "train.step", "evaluate.check"


def pack(arrays: Iterable[ArrayLike], **config: str | int) -> RecordDict:
    return RecordDict({"arrays": record_of(arrays), "config": ConfigRecord(dict(config))})


def record_of(arrays: Iterable[ArrayLike]) -> ArrayRecord:
    return ArrayRecord([np.asarray(array) for array in arrays])


def arrays_in(content: RecordDict) -> list[Floats]:
    return content.array_records["arrays"].to_numpy_ndarrays()


def config_in(content: RecordDict) -> ConfigRecord:
    return content.config_records["config"]
