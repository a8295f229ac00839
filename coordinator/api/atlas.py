"""A place for every scope in the unit square, and what a window on it holds.

A scope stands on its coordinates. One without them stands between the scopes that it depends on,
or circles the only one. The rest fill a grid.
"""

import functools
import graphlib
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from coordinator.federation import Scopes

MOST_DRAWN = 300
SMALLEST_WINDOW = 1e-7
_CELLS = 12
_MARGIN = 0.07
_ORBIT = 0.4
_MOST_IN_A_RING = 10
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Window(NamedTuple):
    x: float = 0.5
    y: float = 0.5
    size: float = 1


class Cell(NamedTuple):
    """Scopes that are drawn as one mark, and the window that holds just them."""

    members: list[str]
    at: complex
    window: Window


class Sheet(NamedTuple):
    cells: list[Cell]
    cell_of: dict[str, int]
    links: list[tuple[int, int]]


class Atlas:
    def __init__(self, scopes: Scopes):
        self._scopes, self._ids = scopes, list(scopes)
        self.dependents: dict[str, list[str]] = defaultdict(list)
        for scope in scopes.values():
            for parent in scope.depends_on:
                self.dependents[parent].append(scope.id)
        self.places = _place(scopes)
        self._points = np.array([self.places[id] for id in self._ids])
        self.sheet = functools.lru_cache(32)(self._sheet)

    def around(self, id: str) -> Window:
        """Everything, if that can be drawn one by one. Otherwise a scope's neighbourhood."""
        if len(self._ids) <= MOST_DRAWN:
            return Window()
        at = self.places[id]
        reach = np.maximum(abs(self._points.real - at.real), abs(self._points.imag - at.imag))
        size = 2 * float(np.partition(reach, MOST_DRAWN // 3)[MOST_DRAWN // 3])
        return Window(at.real, at.imag, max(size, SMALLEST_WINDOW))

    def _sheet(self, window: Window) -> Sheet:
        """Positions are in the window's own unit square."""
        seen = (self._points - complex(window.x, window.y)) / window.size + (0.5 + 0.5j)
        inside = np.flatnonzero((abs(seen.real - 0.5) < 0.5) & (abs(seen.imag - 0.5) < 0.5))
        if len(inside) <= MOST_DRAWN:
            cells = [Cell([self._ids[it]], complex(seen[it]), window) for it in inside]
        else:
            columns, rows = np.floor([seen.real[inside] * _CELLS, seen.imag[inside] * _CELLS])
            squares, cells = columns + 1j * rows, []
            for square in np.unique(squares):
                members = inside[squares == square]
                # Half-way to the square's middle, marks follow the map and never cover each other.
                at = (seen[members].mean() + 2 * (square + 0.5 + 0.5j) / _CELLS) / 3
                closer = _window(self._points[members], window.size / _CELLS / 4)
                cells.append(Cell([self._ids[it] for it in members], complex(at), closer))
        cell_of = {id: number for number, cell in enumerate(cells) for id in cell.members}
        links = {
            (cell, cell_of[parent]): None
            for id, cell in cell_of.items()
            for parent in self._scopes[id].depends_on
            if cell_of.get(parent, cell) != cell
        }
        return Sheet(cells, cell_of, list(links)[: 3 * MOST_DRAWN])


def _window(points: np.ndarray, least: float = 0) -> Window:
    low, high = ([float(f(it)) for it in (points.real, points.imag)] for f in (np.min, np.max))
    size = max(high[0] - low[0], high[1] - low[1]) / (1 - 2 * _MARGIN)
    return Window((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, max(size, least, SMALLEST_WINDOW))


def _place(scopes: Scopes) -> dict[str, complex]:
    places = _on_the_map(scopes)
    spacing = _spacing(np.array(list(set(places.values()))))
    roots = [it.id for it in scopes.values() if not it.depends_on and it.id not in places]
    columns = math.ceil(math.sqrt(len(roots)))
    corner = 0j
    if places:
        on_map = list(places.values())
        corner = complex(min(it.real for it in on_map), max(it.imag for it in on_map) + 2 * spacing)
    for number, id in enumerate(roots):
        places[id] = corner + spacing * complex(number % columns, number // columns)

    # Level by level, all that want one spot share it: the first to come stays in the middle.
    room: dict[complex, float] = {}
    order = graphlib.TopologicalSorter({it.id: it.depends_on for it in scopes.values()})
    order.prepare()
    while level := order.get_ready():
        wanting: dict[complex, list[str]] = defaultdict(list)
        for id in sorted(level):
            parents = scopes[id].depends_on
            wish = places[id] if id in places else sum(places[it] for it in parents) / len(parents)
            wanting[wish].append(id)
        for spot, ids in wanting.items():
            if spot not in room:
                places[ids.pop(0)], room[spot] = spot, spacing
            radius = room[spot] * _ORBIT
            for number, id in enumerate(ids):
                places[id] = spot + radius * _orbit(number, len(ids))
                room[places[id]] = radius * min(1, 1.6 / math.sqrt(len(ids)))
            room[spot] *= _ORBIT if ids else 1
        order.done(*level)
    x, y, size = _window(np.array(list(places.values())), spacing)
    return {id: (at - complex(x, y)) / size + (0.5 + 0.5j) for id, at in places.items()}


def _on_the_map(scopes: Scopes) -> dict[str, complex]:
    degrees = {
        it.id: (it.longitude, it.latitude)
        for it in scopes.values()
        if it.longitude is not None and it.latitude is not None
    }
    middle = sum(latitude for _, latitude in degrees.values()) / max(1, len(degrees))
    squeeze = max(0.1, math.cos(math.radians(middle)))
    # The map's edge is the widest empty stretch of the globe, which the date line may not be.
    easts = np.unique([east for east, _ in degrees.values()])
    west = float(easts[np.diff(easts, prepend=easts[-1] - 360).argmax()]) if degrees else 0
    return {
        id: complex((east if east >= west else east + 360) * squeeze, -north)
        for id, (east, north) in degrees.items()
    }


def _spacing(points: np.ndarray) -> float:
    """The usual distance to a nearest neighbour, from a sample."""
    if len(points) < 2:
        return 1
    sample = points[:: max(1, len(points) // 50)]
    return float(np.median([np.partition(abs(points - it), 1)[1] for it in sample]))


def _orbit(number: int, count: int) -> complex:
    if count <= _MOST_IN_A_RING:
        return complex(1j ** (4 * number / count + 0.5))
    angle = number * _GOLDEN_ANGLE
    return math.sqrt((number + 2) / (count + 1)) * complex(math.cos(angle), math.sin(angle))
