"""The `corrobit-sim` command."""

from corrobit import cli
from simulations.commands import bench

app = cli.program("Try Corrobit: demos, replays, experiments and benchmarks.", [bench.bench])


def main() -> None:
    cli.run(app)
