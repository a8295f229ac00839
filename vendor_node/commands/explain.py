"""`corrobit-node explain`."""

from typing import Annotated

import typer

from corrobit.cli import JsonFlag, print_json, print_table, printable
from vendor_node.commands.options import NodeFile


def explain(
    node_file: NodeFile,
    incident: Annotated[str, typer.Argument(help="Its id, or the start of it.")],
    as_json: JsonFlag = False,
) -> None:
    """Show the private lines and readings behind this vendor's bits in an incident."""
    from dataclasses import asdict

    from corrobit.times import format_time
    from vendor_node.live import control
    from vendor_node.live.notices import Book
    from vendor_node.live.state import State

    with State.read(control.state_of(node_file)) as state:
        entries = Book(state).entries(incident)
    results = [{"time": format_time(it.time)} | asdict(it.notice) for it in entries]
    distinct = {tuple(item.values()): item for entry in entries for item in entry.evidence}
    evidence = [
        item | {"time": format_time(item["time"])}
        for item in sorted(distinct.values(), key=lambda item: item["time"])
    ]
    if as_json:
        return print_json(asdict(entries[-1].notice) | {"results": results, "evidence": evidence})
    for entry in entries:
        print(format_time(round(entry.time)), printable(str(entry.notice)))
    print()
    if not evidence:
        return print("This node raised no bit at that scope: the evidence came from elsewhere.")
    columns = ["time", "bit", "detector", "device", "component", "text"]
    return print_table(columns, [[item[name] for name in columns] for item in evidence])
