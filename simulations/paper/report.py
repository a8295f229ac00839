"""What an experiment yields."""

from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | float | None


@dataclass(frozen=True)
class Report:
    """A table. Its first column is what was varied."""

    section: str
    title: str
    stated: str
    """What the paper says of it."""
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    plots: Sequence[Sequence[str]]
    """For each panel, the columns that it shows."""
    logarithmic: bool = False
    notes: Sequence[str] = ()

    def column(self, name: str) -> list[Cell]:
        return [row[self.columns.index(name)] for row in self.rows]
