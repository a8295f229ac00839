"""`python -m simulations.examples.backhaul DIR`."""

from pathlib import Path
from typing import Annotated

import typer

from corrobit import cli
from simulations.examples import backhaul

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def write(folder: Annotated[Path, typer.Argument(metavar="DIR")], seed: int = 0) -> None:
    """Write the example, with generated logs and tickets, into a new folder."""
    backhaul.write(folder, seed)
    print(f"wrote {folder}")


cli.run(app)
