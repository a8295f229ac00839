"""Detectors: small pure state machines, one kind to a file. A kind is imported on first use."""

import importlib
from functools import cache
from typing import Any

from pydantic import ValidationInfo

from vendor_node.detectors.base import Detector

KINDS = {
    "count": "count:Count",
    "log": "log:Log",
    "expect": "absence:Absence",
    "sequence": "sequence:Sequence",
    "buckets": "buckets:Buckets",
    "rate": "rate:Rate",
    "trend": "trend:Trend",
    "baseline": "baseline:Baseline",
    "classifier": "classifier:LocalClassifier",
    "learned": "learned:Learned",
    "all": "logic:Gate",
    "any": "logic:Gate",
    "not": "logic:Gate",
    "metric": "threshold:Threshold",
}
"""The key that marks an entry as being of a kind. The first that the entry has decides."""


def detector_from(entry: Any, info: ValidationInfo) -> Detector:
    if isinstance(entry, Detector):
        return entry
    keys = {str(key).strip().lower() for key in entry} if isinstance(entry, dict) else set()
    for key in KINDS:
        if key in keys:
            return _kind(key).model_validate(entry, context=info.context)
    raise ValueError(f"does not say what to watch. Give it one of: {', '.join(KINDS)}.")


@cache
def _kind(key: str) -> type[Detector]:
    module, name = KINDS[key].split(":")
    kind: type[Detector] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    return kind
