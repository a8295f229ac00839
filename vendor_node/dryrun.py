"""`corrobit-node run --dry-run`: what would leave for some recorded files, with nothing sent."""

import gc
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

from corrobit.bits import Change, Value, numbers_in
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
    if not logs and not readings:
        raise InputError("a dry run needs something to read. Add --log FILE or --readings FILE.")
    monitor = Monitor(settings)
    # The run makes millions of short-lived tuples, and no cycles worth looking for so often.
    gc.freeze()
    gc.set_threshold(100_000)
    width = max(map(len, monitor.inventory.devices_at), default=0)
    quoted = cache(json.dumps)
    lines = [] if as_json else [f"{'TIME':<32}  {'SCOPE':<{width}}  ONES\n"]
    for scope, time, ones, unknown in _states(play(monitor, logs, readings, now)):
        if as_json:
            lines.append(
                f'{{"scope": {quoted(scope)}, "time": "{_iso(time)}", '
                f'"ones": [{_listed(ones)}], "unknown": [{_listed(unknown) if unknown else ""}]}}\n'
            )
        else:
            note = f"  (turned unknown: {_listed(unknown)})" if unknown else ""
            bits = _listed(ones) or "-"
            lines.append(f"{_iso(time):<32}  {printable(scope):<{width}}  {bits}{note}\n")
        if len(lines) >= _LINES_PER_WRITE:
            sys.stdout.write("".join(lines))
            lines.clear()
    sys.stdout.write("".join(lines))
    monitor.counters.report(settings.vendor)


def _states(moments: Iterable[tuple[float, list[Change]]]) -> Iterator[tuple[str, float, int, int]]:
    """A scope's ones after each change, and the bits that the change made unknown."""
    ones: dict[str, int] = {}
    one, zero = Value.ONE, Value.ZERO
    for _, changes in moments:
        unknown, following, count = 0, 0, len(changes)
        for scope, bits, value, time in changes:
            before = ones.get(scope, 0)
            after = ones[scope] = before | bits if value is one else before & ~bits
            if value is not one and value is not zero:
                unknown |= bits
            following += 1
            # Neighbouring rows with one scope and time are one change.
            if following == count or changes[following][::3] != (scope, time):
                yield scope, time, after, unknown
                unknown = 0


def _listed(bits: int) -> str:
    return str(numbers_in(bits))[1:-1]


def _iso(time: float) -> str:
    """As `format_time`, in a third of the time."""
    second, micro = divmod(round(time * 1e6), 1_000_000)
    return f"{_second(second)}.{micro:06}+00:00" if micro else f"{_second(second)}+00:00"


@lru_cache(maxsize=1024)
def _second(second: int) -> str:
    return format_time(second).removesuffix("+00:00")
