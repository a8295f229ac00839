"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from coordinator.api.client import Client

_HELP = "federation.yaml, or its folder."

FederationArgument = Annotated[Path, typer.Argument(metavar="[FEDERATION]", help=_HELP)]
FederationOption = Annotated[
    Path, typer.Option("--federation", "-f", envvar="CORROBIT_FEDERATION", help=_HELP)
]
CommentOption = Annotated[str, typer.Option("--comment", "-m", help="Why, for the record.")]
HERE = Path()


def connect(federation: Path) -> "Client":
    from coordinator.api.client import Client

    return Client(federation)
