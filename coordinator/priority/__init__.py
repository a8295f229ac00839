"""Business priority: which of the supported failures matters most."""

from typing import TYPE_CHECKING

from corrobit import lazy

if TYPE_CHECKING:
    from coordinator.priority.filtering import papers_scores, scores, shape_filter
    from coordinator.priority.weighing import weights

__all__ = ["papers_scores", "scores", "shape_filter", "weights"]

# Lazy, because the federation's file imports this package's settings.
__getattr__ = lazy.exports(
    __name__,
    {
        "papers_scores": "filtering",
        "scores": "filtering",
        "shape_filter": "filtering",
        "weights": "weighing",
    },
)
