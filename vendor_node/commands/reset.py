"""`corrobit-node reset`."""

from typing import Annotated

import typer

from corrobit.cli import JsonFlag, print_json
from corrobit.errors import InputError
from vendor_node.commands.options import NodeFile


def reset(
    node_file: NodeFile,
    scope: Annotated[str | None, typer.Option(help="Only at this scope.")] = None,
    detector: Annotated[str | None, typer.Option(help="Only this detector.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every bit at every scope.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Clear bits that are stuck at 1 in a running node, as when a clearing line was lost."""
    from vendor_node.live import control

    if everything == (scope is not None or detector is not None):
        raise InputError("say what to reset: --scope, --detector or both, or else --all.")
    count = control.ask(control.state_of(node_file), "reset", scope=scope, detector=detector)
    if as_json:
        print_json({"reset": count})
    else:
        print(f"Reset {count} raised {'component' if count == 1 else 'components'}.")
