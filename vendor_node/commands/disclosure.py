"""`corrobit-node disclosure`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from corrobit.cli import JsonFlag, print_json, printable
from corrobit.errors import InputError
from vendor_node.commands.options import NodeFile

log = logging.getLogger(__name__)

_SCOPES_SHOWN = 12


def disclosure(
    node_file: NodeFile,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="From this time, or from an age such as 7d.")
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print only the totals.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Audit all that has left the node, decoded from the bytes that were sent."""
    from corrobit.times import parse_past
    from vendor_node.live import disclosure as record
    from vendor_node.settings import NodeSettings

    settings = NodeSettings.load(node_file)
    if not settings.state.is_dir():
        raise InputError("holds no state, so nothing has left from there.", settings.state)
    if not record.is_whole(settings.state):
        log.warning("the oldest messages are gone. `spool: {disclosure: SIZE}` keeps more.")
    start = parse_past(since, settings.zone) if since else 0
    sent = (record.decode(*it) for it in record.read(settings.state) if it[0] >= start)
    totals = _totals(sent if summary else _printed(sent, as_json))
    if not as_json:
        _print_totals(totals)
    elif summary:
        print_json(totals)


def _printed(messages: Iterable[dict[str, Any]], as_json: bool) -> Iterator[dict[str, Any]]:
    for message in messages:
        yield message
        if as_json:
            print_json(message)
            continue
        apart = ("sent", "kind", "changes", "hex")
        fields = [f"{name}={value}" for name, value in message.items() if name not in apart]
        print(printable(" ".join([message["sent"], message["kind"], *fields])))
        for row in message.get("changes", ()):
            scope = printable(row["scope"])
            print(f"    {scope} bits {row['bits']} = {row['value']} at {row['time']}")


def _totals(messages: Iterable[dict[str, Any]]) -> dict[str, Any]:
    kinds: Counter[str] = Counter()
    scopes, bits, size, changes = set(), set(), 0, 0
    for message in messages:
        kinds[message["kind"]] += 1
        size += message["bytes"]
        for row in message.get("changes", ()):
            changes += 1
            scopes.add(row["scope"])
            bits.update(row["bits"])
    found = {"scopes": sorted(scopes), "bits": sorted(bits)}
    return {"messages": dict(kinds), "bytes": size, "changes": changes} | found


def _print_totals(totals: dict[str, Any]) -> None:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in totals["messages"].items())
    scopes = totals["scopes"]
    more = f" and {len(scopes) - _SCOPES_SHOWN:,} more" if scopes[_SCOPES_SHOWN:] else ""
    print(f"Messages: {kinds or 'none'}; {totals['bytes']:,} bytes in all.")
    print(f"Changes: {totals['changes']:,}, of the bits {totals['bits']}.")
    print(f"Scopes: {printable(' '.join(scopes[:_SCOPES_SHOWN])) or 'none'}{more}.")
