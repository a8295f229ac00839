"""The map's own arithmetic: moving its window, and labelling as many marks as fit."""

from typing import NamedTuple

from coordinator.api.atlas import SMALLEST_WINDOW, Window
from coordinator.api.network import Mark

SIDE = 760
# At the size that they have on a phone.
_LETTER_WIDTH, _LINE_HEIGHT = 11.5, 20
_MOST_TRIED = 48


class Label(NamedTuple):
    text: str
    x: int
    y: int
    anchor: str
    loud: bool


def moved(window: Window, right: float = 0, down: float = 0, scale: float = 1) -> dict[str, str]:
    size = min(1, max(SMALLEST_WINDOW, window.size * scale))
    if size == 1:
        return {"size": "1"}
    x, y = (min(1, max(0, at + by * size)) for at, by in [(window.x, right), (window.y, down)])
    return {"x": f"{x:.9f}", "y": f"{y:.9f}", "size": f"{size:.4g}"}


def labels(marks: list[Mark], chosen: str) -> list[Label]:
    """Trouble is labelled first. A label that would cover another is left out."""

    def is_loud(mark: Mark) -> bool:
        troubled = mark["condition"] in ("failed", "symptom", "unknown")
        return mark["scope"] == chosen or mark["centre"] or troubled

    few = len(marks) <= _MOST_TRIED
    wanted = [it for it in marks if it["scope"] and (few or it["root"] or is_loud(it))]
    wanted.sort(
        key=lambda it: (
            it["scope"] != chosen,
            not it["centre"],
            not is_loud(it),
            it["condition"] != "failed",
        )
    )
    taken = [
        (it["x"] * SIDE - 8, it["x"] * SIDE + 8, it["y"] * SIDE + 4)
        for it in marks
        if is_loud(it) or it["count"] > 1
    ]
    placed = []
    for mark in wanted[:_MOST_TRIED]:
        text, at = mark["scope"] or "", complex(mark["x"] - 0.5, mark["y"] - 0.5)
        outward, width = at / abs(at) if at else 1, len(text) * _LETTER_WIDTH
        for way in (outward, -outward):
            x, y = mark["x"] * SIDE + 24 * way.real, mark["y"] * SIDE + 26 * way.imag + 4
            anchor, share = ("start", 0.0) if way.real > 0 else ("end", 1.0)
            if abs(way.real) < 0.4:
                anchor, share = "middle", 0.5
            left, right = x - share * width, x + (1 - share) * width
            covers = any(a < right and left < b and abs(y - c) < _LINE_HEIGHT for a, b, c in taken)
            if left >= 0 and right <= SIDE and (text == chosen or not covers):
                taken.append((left, right, y))
                placed.append(Label(text, round(x), round(y), anchor, is_loud(mark)))
                break
    return placed
