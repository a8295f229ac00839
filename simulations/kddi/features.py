"""What a vendor works out from its own columns. A minute's features use nothing later than it.

Faults were injected every ten minutes, in long runs of one kind. A model that could make out the
fault before would learn that timetable. So it sees only the two rows before this one, and the
median of the last seven.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulations.kddi.data import Floats, Metric, View

_USUAL_OVER = 7
_LAGS = (1, 2)
_BUSY = 100
"""Packets a second. Links below it carry only the routers' own keepalives."""
_EMPTY = -1.0


def minutes_of(view: View) -> Floats:
    """Those for which each of the vendor's tables has a row."""
    return np.asarray(reduce(np.intersect1d, (metric.times for metric in view.values())))


def raw(view: View, times: Floats) -> Floats:
    return np.hstack([_at(metric, _filled(metric.values), times) for metric in view.values()])


def features(view: View, times: Floats) -> Floats:
    blocks = []
    for name, metric in view.items():
        values = _filled(metric.values)
        if name in ("in", "out"):
            blocks.append(_at(metric, _of_traffic(values), times))
        else:
            blocks.append(_at(metric, _described(values, values - _usual(values)), times))
    inward, outward = view["in"], view["out"]
    sent = _filled(_at(outward, outward.values, inward.times))
    balances = _balances(inward.columns, _filled(inward.values), sent)
    return np.hstack([*blocks, *(_at(inward, block, times) for block in balances)])


def _of_traffic(rates: Floats) -> Floats:
    usual = _usual(rates)
    change, busy = _ratio(rates, usual), usual > _BUSY
    on_busy, on_idle = np.where(busy, change, 1), np.where(busy, 0, rates)
    # Loss takes a share of any rate, but a delay's full queue caps the rate at a level.
    worst_rate = np.take_along_axis(rates, on_busy.argmin(axis=1)[:, None], axis=1)[:, 0]
    overall = [on_busy.min(axis=1), on_busy.max(axis=1), worst_rate]
    overall += [np.where(busy, _BUSY, rates).min(axis=1), on_idle.max(axis=1), on_idle.sum(axis=1)]
    return _described(rates, change, *overall)


def _balances(ports: list[str], received: Floats, sent: Floats) -> Iterator[Floats]:
    """Packets in against packets out: of each port, each device, and each link seen whole."""
    devices, _, links = np.array([port.partition("+") for port in ports]).T
    of_device = devices[:, None] == np.unique(devices)
    for balance in _ratio(received, sent), _ratio(received @ of_device, sent @ of_device):
        yield _described(balance, _ratio(balance, _usual(balance)))

    near, far = ((links[:, None] == links) & ~np.eye(len(ports), dtype=bool)).nonzero()
    if len(near):
        arrived = _ratio(received[:, near], sent[:, far])
        on_idle = np.where(_usual(received[:, near]) > _BUSY, 1, arrived)
        gaps = np.abs(np.log(on_idle))
        overall = gaps.max(axis=1), gaps.sum(axis=1), on_idle.min(axis=1)
        yield _described(arrived, _ratio(arrived, _usual(arrived)), *overall)
        yield np.hstack([_earlier(arrived, lag) for lag in _LAGS])


def _described(values: Floats, change: Floats, *overall: Floats) -> Floats:
    """The extremes name no column, so what is learned of a fault at one port holds at another."""
    ranked = np.sort(change, axis=1)
    extremes = np.column_stack([ranked[:, :2], ranked[:, -2:], *overall])
    return np.hstack([values, change, extremes, *(_earlier(extremes, lag) for lag in _LAGS)])


def _usual(values: Floats) -> Floats:
    padded = np.vstack([values[[0] * _USUAL_OVER], values[:-1]])
    return np.asarray(np.median(sliding_window_view(padded, _USUAL_OVER, axis=0), axis=2))


def _earlier(values: Floats, rows: int) -> Floats:
    """By rows, not by minutes: `stable/` has a gap wherever the label changes."""
    return values.take(np.arange(len(values)) - rows, axis=0, mode="clip")


def _ratio(values: Floats, to: Floats) -> Floats:
    return np.asarray((values.clip(min=0) + 0.01) / (to.clip(min=0) + 0.01))


def _filled(values: Floats) -> Floats:
    return np.where(np.isnan(values), _EMPTY, values)


def _at(metric: Metric, rows: Floats, times: Floats) -> Floats:
    """For each time, the latest of `rows`, which are in step with the metric's."""
    padded = np.vstack([np.full(rows.shape[1], _EMPTY), rows])
    return padded[metric.times.searchsorted(times, "right")]
