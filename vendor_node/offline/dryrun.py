"""`corrobit-node run --dry-run`: what would leave for some recorded files, with nothing sent."""

import bisect
import gc
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import nan
from pathlib import Path

from corrobit.bits import MAX_VENDOR_BITS, Change, Value, numbers_in
from corrobit.cli import printable
from corrobit.errors import InputError
from corrobit.times import format_time
from vendor_node.monitor import Monitor
from vendor_node.recordings import play
from vendor_node.settings import NodeSettings

_LINES_PER_WRITE = 1024


def dry_run(
    settings: NodeSettings,
    logs: Sequence[Path],
    readings: Sequence[Path],
    now: float | None,
    as_json: bool,
) -> None:
    """Print a line for each change: its scope and time, and the bits that are then 1 there."""
    if not logs and not readings:
        raise InputError("a dry run needs something to read. Add --log FILE or --readings FILE.")
    monitor = Monitor(settings)
    gc.freeze()  # The settings live to the end, so the collector need not walk them again.
    scopes = monitor.inventory.devices_at
    width = max(map(len, [*scopes, "SCOPE"]))
    label: Callable[[str], str] = json.dumps if as_json else lambda it: printable(it).ljust(width)
    lines = [] if as_json else [f"{'TIME':<32}  {label('SCOPE')}  ONES\n"]
    moments = play(monitor, logs, readings, now)
    for scope, time, ones, unknown in _states(moments, {it: label(it) for it in scopes}):
        if as_json:
            lines.append(
                f'{{"scope": {scope}, "time": "{time}", '
                f'"ones": [{ones}], "unknown": [{unknown}]}}\n'
            )
        else:
            note = f"  (turned unknown: {unknown})" if unknown else ""
            lines.append(f"{time:<32}  {scope}  {ones or '-'}{note}\n")
        if len(lines) >= _LINES_PER_WRITE:
            sys.stdout.write("".join(lines))
            lines.clear()
    sys.stdout.write("".join(lines))
    monitor.counters.report(settings.vendor)


def _states(
    moments: Iterable[tuple[float, list[Change]]], labels: dict[str, str]
) -> Iterator[tuple[str, str, str, str]]:
    """As text: each change's scope and time, the ones after it, and what it made unknown."""
    # Each scope's ones are kept in order both as numbers and as text, so that a line is one join.
    scopes: dict[str, tuple[str, list[int], list[str]]]
    scopes = {scope: (label, [], []) for scope, label in labels.items()}
    # Not a cache by mask: powers of two share 61 hashes.
    singles = [((number, str(number)),) for number in range(MAX_VENDOR_BITS)]
    one, zero, unknown = Value.ONE, Value.ZERO, Value.UNKNOWN
    latest, stamp = nan, ""
    for _, changes in moments:
        for scope, bits, value, time in changes:
            label, numbers, texts = scopes[scope]
            if bits.bit_count() == 1:
                spelled: Sequence[tuple[int, str]] = singles[bits.bit_length() - 1]
            elif numbers or value is not zero:
                spelled = [singles[number][0] for number in numbers_in(bits)]
            else:
                spelled = ()
            for number, text in spelled:
                at = bisect.bisect_left(numbers, number)
                if at < len(numbers) and numbers[at] == number:
                    if value is not one:
                        del numbers[at], texts[at]
                elif value is one:
                    numbers.insert(at, number)
                    texts.insert(at, text)
            if time != latest:
                latest, stamp = time, _iso(time)
            lost = ", ".join(text for _, text in spelled) if value is unknown else ""
            yield label, stamp, ", ".join(texts), lost


def _iso(time: float) -> str:
    """As `format_time`, in a third of the time."""
    second, micro = divmod(round(time * 1e6), 1_000_000)
    return f"{_second(second)}.{micro:06}+00:00" if micro else f"{_second(second)}+00:00"


@lru_cache(maxsize=1024)
def _second(second: int) -> str:
    return format_time(second).removesuffix("+00:00")
