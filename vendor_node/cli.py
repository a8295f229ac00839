"""The `corrobit-node` command."""

import gc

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
    # A node makes millions of short-lived tuples, and few cycles to look for.
    gc.set_threshold(200_000)
    cli.run(app)
