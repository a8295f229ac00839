"""The `corrobit-sim` command."""

from corrobit import cli
from simulations.commands import bench, demo, kddi, paper, replay

app = cli.program(
    "Try Corrobit: demos, replays, experiments and benchmarks.",
    [demo.demo, replay.replay, replay.scenarios, bench.bench, paper.paper, kddi.kddi],
)


def main() -> None:
    cli.run(app)
