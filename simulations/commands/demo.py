"""`corrobit-sim demo`."""

from typing import Annotated

import typer

from corrobit.cli import SeedOption


def demo(
    seed: SeedOption = 0,
    live: Annotated[
        bool, typer.Option("--live", help="Run the metro ring with faults, to watch in a browser.")
    ] = False,
) -> None:
    """Watch three companies find a leopard in the city without showing each other anything."""
    if live:
        from simulations.demo import metro

        metro.run(seed)
        return
    from simulations.demo import leopard, screen

    screen.show(leopard.run(seed))
