"""The `corrobit-node` command."""

from corrobit import cli
from vendor_node.commands import disclosure, explain, reset, run, status

app = cli.program(
    "A vendor's node: private detectors whose bits, and nothing else, go to the coordinator.",
    [
        run.run,
        status.status,
        explain.explain,
        disclosure.disclosure,
        reset.reset,
    ],
)


def main() -> None:
    cli.run(app)
