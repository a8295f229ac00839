"""`corrobit-sim demo`."""

from typing import Annotated

import typer


def demo(
    seed: Annotated[int, typer.Option(min=0, help="Seeds the generated readings.")] = 0,
) -> None:
    """Watch three companies find a leopard in the city without showing each other anything."""
    from simulations.demo import leopard, screen

    screen.show(leopard.run(seed))
