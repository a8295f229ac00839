"""The `corrobit-sim` command."""

from corrobit import cli
from simulations.commands import bench, demo, paper, replay

app = cli.program(
    "Try Corrobit: demos, replays, experiments and benchmarks.",
    [demo.demo, replay.replay, replay.scenarios, bench.bench, paper.paper],
)


def main() -> None:
    cli.run(app)
