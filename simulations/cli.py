"""The `corrobit-sim` command."""

from corrobit import cli, schemas
from simulations.commands import bench, chaos, conform, demo, kddi, paper, pdm, replay

app = cli.program(
    "Try Corrobit: demos, replays, experiments and benchmarks.",
    [
        demo.demo,
        replay.replay,
        replay.scenarios,
        chaos.chaos,
        conform.conform,
        bench.bench,
        paper.paper,
        kddi.kddi,
        pdm.pdm,
        schemas.schema,
    ],
)


def main() -> None:
    cli.run(app)
