"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

NodeFile = Annotated[Path, typer.Argument(metavar="NODE.yaml", help="The vendor's private file.")]
