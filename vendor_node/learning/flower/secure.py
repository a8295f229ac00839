"""A mean of which the server sees no single term, by Flower's SecAgg+.

Flower offers it for its older interface only, so this is the one module that speaks that.
"""

import hashlib
import math
from collections.abc import Mapping
from importlib import import_module
from typing import Any, cast

import numpy as np
from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.common import Code, FitIns, FitRes, Status, ndarrays_to_parameters, parameters_to_ndarrays
from flwr.compat.common import recorddict_compat
from flwr.server import LegacyContext
from flwr.server.client_proxy import ClientProxy
from flwr.server.compat.grid_client_proxy import GridClientProxy
from flwr.server.strategy import FedAvg
from flwr.server.workflow import SecAggPlusWorkflow
from flwr.server.workflow.constant import MAIN_CONFIGS_RECORD, MAIN_PARAMS_RECORD, Key
from flwr.serverapp import Grid
from numpy.typing import NDArray

from vendor_node.learning.flower.records import record_of
from vendor_node.learning.flower.roster import Roster
from vendor_node.learning.history import Floats
from vendor_node.learning.steps import Model

# Steps of 2**-22 on either side of zero: finer than the least ridge of Newton's method by far.
_RANGE, _LEVELS = 128.0, 2**30
_MODULUS = 2**42
_DRAWING_MASKS = (
    "flwr.client.mod.secure_aggregation.secaggplus_mod",
    "flwr.server.workflow.secure_aggregation.secaggplus_workflow",
)


def masks(seed: bytes, modulus: int, shapes: list[tuple[int, ...]]) -> list[NDArray[np.int64]]:
    """In place of Flower's, which folds the seed to 32 bits: few enough to search."""
    sizes = [math.prod(shape) for shape in shapes]
    words = np.frombuffer(hashlib.shake_256(seed).digest(8 * sum(sizes)), "<u8")
    parts = np.split((words % modulus).astype(np.int64), np.cumsum(sizes)[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


for _module in _DRAWING_MASKS:
    vars(import_module(_module))["pseudo_rand_gen"] = masks


def mean(
    roster: Roster, context: Context, model: Model, config: dict[str, Any], rows: int
) -> Floats | None:
    """None if too many sites fell away on the way. `rows` is the most that any site has."""
    grid, sites = cast(Grid, roster), roster.available()
    proxies = [GridClientProxy(site, grid, context.run_id) for site in sites]
    strategy = _OneSum(proxies, FitIns(ndarrays_to_parameters(list(model)), config))
    legacy = LegacyContext(context, strategy=strategy)
    legacy.state[MAIN_CONFIGS_RECORD] = ConfigRecord({Key.CURRENT_ROUND: 1})
    legacy.state[MAIN_PARAMS_RECORD] = record_of([])
    SecAggPlusWorkflow(
        num_shares=1.0,
        reconstruction_threshold=max(len(sites) // 2 + 1, roster.least),
        max_weight=rows,
        clipping_range=_RANGE,
        quantization_range=_LEVELS,
        modulus_range=_MODULUS,
    )(grid, legacy)
    return strategy.mean


def request(message: Message) -> tuple[list[Floats], Mapping[str, object]]:
    asked = recorddict_compat.recorddict_to_fitins(message.content, keep_input=True)
    return parameters_to_ndarrays(asked.parameters), asked.config


def reply(vector: Floats, rows: int) -> RecordDict:
    """The vector is masked after this, by `secaggplus_mod`."""
    result = FitRes(Status(Code.OK, ""), ndarrays_to_parameters([vector]), rows, {})
    return recorddict_compat.fitres_to_recorddict(result, keep_input=False)


class _OneSum(FedAvg):
    def __init__(self, sites: list[GridClientProxy], request: FitIns):
        super().__init__()
        self._requests: list[tuple[ClientProxy, FitIns]] = [(site, request) for site in sites]
        self.mean: Floats | None = None

    def configure_fit(self, *_: object, **__: object) -> list[tuple[ClientProxy, FitIns]]:
        return self._requests

    def aggregate_fit(
        self, server_round: int, results: list[tuple[ClientProxy, FitRes]], failures: object
    ) -> tuple[None, dict[str, Any]]:
        (self.mean,) = parameters_to_ndarrays(results[0][1].parameters)
        return None, {}
