"""From gNMI's notifications to readings. A leaf's keys, joined, are its component."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from vendor_node.observations import Reading
from vendor_node.sources.roster import MAX_SERIES

Steps = tuple[tuple[str, tuple[tuple[str, str], ...]], ...]
"""A path: each element's name, and its keys in the order of their names."""


class Leaves:
    """Turns one device's notifications into readings of the subscribed leaves."""

    def __init__(self, device: str, paths: dict[str, Steps], values: dict[str, float]):
        self._device, self._paths, self._values = device, paths, values
        self._seen: dict[Steps, list[tuple[str, str]]] = {}
        self._with_key: dict[tuple[str, str], set[Steps]] = defaultdict(set)
        """So that deleting one port does not look at the leaves of all the others."""

    def read(self, notification: Any, now: float) -> list[Reading]:
        # An unchanged leaf carries the time of its last change, so arrival is the time that counts.
        prefix, readings = steps(notification.prefix.elem), []
        for deleted in notification.delete:
            series = self._forget(prefix + steps(deleted.elem))
            readings += [Reading(now, self._device, *one, math.nan) for one in series]
        for update in notification.update:
            for path, value in _flatten(prefix + steps(update.path.elem), _value(update.val)):
                series = self._series(path)
                readings += [
                    Reading(now, self._device, *one, self._number(value)) for one in series
                ]
        return readings

    def _series(self, path: Steps) -> list[tuple[str, str]]:
        """The component and metric for each subscription that this leaf answers."""
        if (series := self._seen.get(path)) is None:
            component = "/".join(value for _, keys in path for _, value in keys)
            series = [
                (component, metric)
                for metric, wanted in self._paths.items()
                if len(wanted) == len(path) and _starts_with(path, wanted)
            ]
            if len(self._seen) < MAX_SERIES:
                self._seen[path] = series
                for key in _keys(path):
                    self._with_key[key].add(path)
        return series

    def _forget(self, start: Steps) -> list[tuple[str, str]]:
        """The series of the leaves at and below a path."""
        narrowed = [self._with_key.get(key, set()) for key in _keys(start) if key[1] != "*"]
        near = min(narrowed, key=len) if narrowed else self._seen
        gone = [path for path in near if _starts_with(path, start)]
        for path in gone:
            for key in _keys(path):
                self._with_key[key].remove(path)
                if not self._with_key[key]:
                    del self._with_key[key]
        return [one for path in gone for one in self._seen.pop(path)]

    def _number(self, value: Any) -> float:
        if isinstance(value, str) and (word := _bare(value)) in self._values:
            return self._values[word]
        with suppress(TypeError, ValueError, OverflowError):
            return float(value)
        return math.nan


def steps(elements: Sequence[Any]) -> Steps:
    return tuple((_bare(step.name), tuple(sorted(step.key.items()))) for step in elements)


def _keys(path: Steps) -> set[tuple[str, str]]:
    return {key for _, keys in path for key in keys}


def _bare(name: str) -> str:
    """Without the YANG module that JSON puts before some names."""
    return name.rpartition(":")[2]


def _starts_with(path: Steps, start: Steps) -> bool:
    return len(start) <= len(path) and all(
        wanted in (name, "*") and all(value == "*" or (key, value) in keys for key, value in picks)
        for (name, keys), (wanted, picks) in zip(path, start, strict=False)
    )


def _value(typed: Any) -> Any:
    kind = typed.WhichOneof("value")
    if kind == "decimal_val":
        return float(f"{typed.decimal_val.digits}e-{typed.decimal_val.precision}")
    if kind in ("json_val", "json_ietf_val"):
        with suppress(ValueError, RecursionError):
            return json.loads(getattr(typed, kind))
        return None
    return getattr(typed, kind) if kind else None


def _flatten(path: Steps, value: Any) -> Iterator[tuple[Steps, Any]]:
    """With JSON, a device may send a whole container where one leaf was asked for."""
    if isinstance(value, dict) and len(path) < 64:
        for name, inner in value.items():
            yield from _flatten((*path, (_bare(name), ())), inner)
    else:
        yield path, value
