"""From a block of log lines to the patterns that each line matches."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from vendor_node.counters import Counters
from vendor_node.matching.patterns import ANCHORED, GROUPS, UNANCHORED, compiled, groups, split
from vendor_node.matching.prefilter import Prefilter
from vendor_node.syslog.header import MAX_LINE_BYTES, Parser, unwrap
from vendor_node.syslog.stamps import DAY

Match = tuple[int, bytes, bytes]
"""A pattern's index, and the device and component that the line names for it.

An instance, which tells apart alarms of one component, follows the component after a newline.
"""

Hit = tuple[float, list[Match], int, bytes]
"""A line's time, its matches, how often it happened, and the line. Tuples, for speed."""

CLOCK_SLACK = 5.0
"""How far ahead a stamp may be before it counts as being in the future."""

_EDGE_LINES = 100
_LOOK_BACK_LINES = 8
_PLAUSIBLE_GAP = 300.0
_LAST_REPEATED = "last message repeated "
_TIMES = re.compile(rb"last message repeated (\d{1,9}) times?\W{0,5}$")
_LOOK_BACK_BYTES = 65536

# It holds no state, and each of a file's scenarios starts a new monitor.
_prefilter = lru_cache(maxsize=16)(Prefilter)


class Scanner:
    def __init__(self, patterns: Sequence[str], parser: Parser, counters: Counters):
        self._parser, self._counters = parser, counters
        self._patterns = [*patterns, _LAST_REPEATED]
        self.prefilter = _prefilter(tuple(self._patterns))
        self._matchers = [_matcher(pattern) for pattern in self._patterns]
        self._tails: dict[str, bytes] = {}

    def scan(
        self, source: str, block: bytes, now: float, sender: bytes, recorded: bool = False
    ) -> list[Hit]:
        """A line with no good stamp takes `now`, or in a recording the time of the lines before."""
        if not block.endswith(b"\n"):
            block += b"\n"
        counters, matchers, parse = self._counters, self._matchers, self._parser.parse
        counters.lines += len(block) - len(block.replace(b"\n", b""))  # Twice as fast as `count`.
        self._parser.set_present(now)
        latest = now + DAY if recorded else now
        hits: list[Hit] = []
        for start, end, indexes in self.prefilter.candidates(block):
            if end - start > MAX_LINE_BYTES:
                counters.long_lines += 1
                end = start + MAX_LINE_BYTES
            line = block[start:end]
            time, trusted, host, message = parse(line, sender)
            repeats = 1
            if message.find(b"message repeated ") >= 0:
                message, repeats = unwrap(message)
                if again := _TIMES.search(message):
                    message, repeats = self._last_message(source, block, start, host), int(again[1])
                    found = self.prefilter.candidates(message + b"\n")
                    indexes = found[0][2] if found else ()
                indexes = tuple(index for index in indexes if index < len(matchers) - 1)
            if time is None or not trusted or time > latest:
                if time is None:
                    counters.unparsed += 1
                instead = self._neighbouring(block, start, time, now, sender) if recorded else now
                if time is not None and (not trusted or time > instead + CLOCK_SLACK):
                    counters.distrusted_stamps += 1
                time = instead
            matches: list[Match] = []
            for index in indexes:
                head, rest, device, component, instance = matchers[index]
                if (at := message.find(head)) < 0:
                    continue
                if not rest:
                    matches.append((index, host or sender, b""))
                    continue
                size = len(message)
                spans = rest(ANCHORED if head else UNANCHORED, message, at + len(head), size)
                if head and spans[0][0] < 0 and message.find(head, at + 1) >= 0:
                    spans = compiled(self._patterns[index]).Match(UNANCHORED, message, 0, size)
                if spans[0][0] >= 0:
                    named = message[spans[device][0] : spans[device][1]] if device else None
                    part = message[spans[component][0] : spans[component][1]] if component else b""
                    if instance:
                        part += b"\n" + message[spans[instance][0] : spans[instance][1]]
                    matches.append((index, named or host or sender, part))
            if matches:
                counters.matches += len(matches)
                hits.append((time, matches, repeats, line))
        self._tails[source] = self._tails.get(source, b"")[-4096:] + block[-_LOOK_BACK_BYTES:]
        return hits

    def first_time(self, block: bytes, now: float, sender: bytes) -> float | None:
        """When a recording begins, whether or not its first lines match anything."""
        return self._first_stamp(block.split(b"\n", _EDGE_LINES)[:_EDGE_LINES], now, sender)

    def last_time(self, block: bytes, now: float, sender: bytes) -> float | None:
        """How far a recording has come."""
        lines = block.rsplit(b"\n", _EDGE_LINES)[-_EDGE_LINES:]
        return self._first_stamp(lines[::-1], now, sender)

    def _first_stamp(self, lines: list[bytes], now: float, sender: bytes) -> float | None:
        self._parser.set_present(now)
        for line in lines:
            time, trusted, _, message = self._parser.parse(line[:MAX_LINE_BYTES], sender)
            if time is not None and trusted and message and time <= now + DAY:
                return time
        return None

    def _last_message(self, source: str, block: bytes, start: int, host: bytes | None) -> bytes:
        """What a host said before its "last message repeated N times"."""
        before = block[max(start - _LOOK_BACK_BYTES, 0) : start]
        if start < _LOOK_BACK_BYTES:
            before = self._tails.get(source, b"") + before
        end = len(before)
        for _ in range(_LOOK_BACK_LINES):
            if (at := before.rfind(host or b"\n", 0, end)) < 0:
                break
            end = before.rfind(b"\n", 0, at) + 1
            _, _, its_host, message = self._parser.parse(before[end : before.find(b"\n", at)])
            if its_host == host and not _TIMES.search(message):
                return unwrap(message)[0]
        return b""

    def _neighbouring(
        self, block: bytes, start: int, written: float | None, now: float, sender: bytes
    ) -> float:
        """A recording has no time of arrival, but the trusted line before comes close to it."""
        fallback = written
        for _ in range(_LOOK_BACK_LINES):
            if not start:
                break
            end, start = start, block.rfind(b"\n", 0, start - 1) + 1
            time, trusted, _, _ = self._parser.parse(block[start:end][:MAX_LINE_BYTES], sender)
            if time is not None and trusted and time <= now + DAY:
                plausible = written is not None and 0 <= written - time <= _PLAUSIBLE_GAP
                return written if written is not None and plausible else time
            fallback = time if fallback is None else fallback
        return now if fallback is None else fallback


def _matcher(pattern: str) -> tuple[bytes, Any, int, int, int]:
    """A pattern's first text, a matcher for any more, and the numbers of its groups."""
    head, rest = split(pattern)
    if not rest:
        return head.encode(), None, 0, 0, 0
    device, component, instance = (groups(pattern).get(name.encode(), 0) for name in GROUPS)
    return head.encode(), compiled(rest).Match, device, component, instance
