"""A JSON Schema for each kind of file that people write, and the command that prints one.

`make schemas` makes the JSON files here from the models.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Kind(StrEnum):
    FEDERATION = "federation"
    FRAGMENTS = "fragments"
    NODE = "node"
    PACK = "pack"
    LINK = "link"
    SITE = "site"
    SCENARIO = "scenario"

    @property
    def file(self) -> Path:
        return Path(__file__).with_name(f"{self}.json")


def schema(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help=f"One of: {', '.join(Kind)}.")],
) -> None:
    """Print the JSON Schema of a kind of file, with which an editor completes and checks it."""
    print(kind.file.read_text(), end="")
