"""`corrobit-node parse`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, NowOption, print_json, printable

log = logging.getLogger(__name__)


def parse(
    file: Annotated[Path, typer.Argument(help="A log: plain, gzip, or - for standard input.")],
    now: NowOption = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="The zone of stamps that name none.")
    ] = "UTC",
    as_json: JsonFlag = False,
) -> None:
    """Show how each line of a log is split into time, host and message."""
    from corrobit.times import find_zone, format_time, parse_time
    from vendor_node.recordings.logs import records
    from vendor_node.syslog import Parser, unwrap

    zone = find_zone(timezone)
    present = None if now is None else parse_time(now, zone)
    unparsed = 0
    for moment, trusted, name, text in records(file, Parser(zone), present):
        text, repeats = unwrap(text)
        time = None if moment is None else format_time(moment, zone)
        host, message = name and name.decode(errors="replace"), text.decode(errors="replace")
        unparsed += time is None
        if as_json:
            record = {"time": time, "host": host, "message": message}
            print_json(record | {"trusted": trusted, "repeats": repeats})
        else:
            stamp = f"{time}{'' if trusted else '?'}" if time else "-"
            times = f" (x{repeats})" if repeats != 1 else ""
            print(printable(f"{stamp:<33} {host or '-'}  {message}{times}"))
    if unparsed:
        log.warning("%s: lines with no readable stamp: %d", file, unparsed)
