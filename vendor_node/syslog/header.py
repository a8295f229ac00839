"""Splitting a line into time, host and message: RFC 3164, RFC 5424 and the makers' dialects.

Lines stay bytes, because most are never looked at again. Every expression here is anchored and has
bounded or possessive repeats, so none can take more than linear time.
"""

import re
from collections.abc import Callable
from datetime import UTC, tzinfo

from vendor_node.syslog.stamps import DATE, MONTH, OFFSET, ZONE_NAMES, minute_of

MAX_LINE_BYTES = 65536

Record = tuple[float | None, bool, bytes | None, bytes]
"""The time as written, whether the sender vouches for its clock, the host and the message."""

_BOM = b"\xef\xbb\xbf"
_BLANK = b" \t\r\n\0"
_CACHED_MINUTES = 4096

_PARTS = {
    b"host": rb"\w(?:[\w.:/@-]{0,253}\w)?",
    b"minute": rb"%b(?:T|:| {1,2})\d\d?:\d\d" % DATE,
    b"second": rb"[0-6]\d(?:[.,]\d{1,9})?",
    b"month": MONTH,
    b"offset": OFFSET,
    b"names": b"|".join(ZONE_NAMES),
}

# What syslog daemons write, and so nearly every line: worth an expression that does nothing else.
_PLAIN = re.compile(
    rb"(?:<\d{1,3}>)?+(%(month)b [ \d]\d \d\d:\d\d|\d{4}-\d\d-\d\dT\d\d:\d\d)"
    rb":([0-5]\d(?:\.\d{1,9})?+)"
    rb"(Z|[+-]\d\d:\d\d|) {1,2}(?![A-Z]{1,5}[ +-]|\d{4} )(\w[\w.-]{0,254}+) (?![ :])"
    % (_PARTS | {b"month": b"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"})
).match
_PRIORITY = re.compile(rb"(?:\d{1,6} (?=<))?(?:<\d{1,3}>(?:: )? ?)?")
_RFC5424 = re.compile(
    rb"1 (?:-|(?P<minute>%(minute)b):(?P<second>%(second)b)(?P<zone>[Zz]|%(offset)b)?) "
    rb"(?P<host>\S++) \S++ \S++ \S++"
    rb'(?: -| (?P<data>(?:\[(?:[^\]"]++|"(?:[^"\\]++|\\.)*+")*+\])++))?(?: ++|$)' % _PARTS
)
_KEY_VALUE = re.compile(
    rb"(?=date=(?P<date>\d{4}-\d\d-\d\d),? ?time=(?P<clock>\d\d:\d\d):(?P<second>\d\d))"
    rb'(?=.{0,400}?devname="?(?P<host>[^\s",]++))?'
    rb'(?=.{0,400}? tz="?(?P<zone>%(offset)b))?\S++ \S++ ?' % _PARTS
)
# Cisco puts counters, the host and the card ahead of the stamp; Opengear the host and a port.
_AHEAD = (
    rb"(?:\d{1,10}: {1,2}){0,2}(?:(?P<early_host>%(host)b) ?:? (?:[a-z]\w{0,30} (?=\d{4}-))??)??"
    rb"(?:\d{1,10}: ){0,2}(?:(?:[A-Z]{2,3}/)?\d{1,3}/[\w/]{1,24}:)?" % _PARTS
)
_STAMPED = re.compile(
    _AHEAD + rb"(?P<mark>[*.]?) ?(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?\[?"
    rb"(?P<minute>%(minute)b):(?P<second>%(second)b)(?:\.\d{1,3})?(?: (?P<year>\d{4})(?= |:(?!\S)))?"
    rb"(?P<zone>Z| ?(?:UTC|GMT)?%(offset)b| (?:%(names)b)"
    rb"| [A-Za-z]{2,7}(?=: {1,2}(?:%%|\S++ %%)))?"
    rb"(?: (?P<late_year>\d{4})(?= |:(?!\S)))?\]?"
    rb"(?: ?: *+|\s++(?(early_host)|(?:(?P<host>%(host)b)(?: :)?\s++)?)|$)" % _PARTS
)
# A Cisco device may stamp with its uptime, or not at all.
_UNSTAMPED = re.compile(
    rb"(?:\d{1,10}: ){1,2}(?:(?!\d+[:wdy]\d)(?P<host>%(host)b): )?(?:\d[\d:wdhy]{2,11}: )?(?=%%)"
    % _PARTS
)
_REPEATED = re.compile(rb"(\S{1,80}+ )??message repeated (\d{1,9}) times: \[ ?(.*?)\]?$")


class Parser:
    """Reads headers. `zone_of` gives the zone of a host's stamps where they name none."""

    def __init__(self, zone: tzinfo = UTC, zone_of: Callable[[bytes], tzinfo] | None = None):
        self._zone, self._zone_of = zone, zone_of
        self._minutes: dict[tuple[bytes, bytes, tzinfo], float | None] = {}
        self._now = 0.0

    def set_present(self, now: float) -> None:
        """The present decides the year of a stamp that has none."""
        if abs(now - self._now) > 60:
            self._now = now
            self._minutes.clear()

    def parse(self, line: bytes, sender: bytes = b"") -> Record:
        """Any line gives a record. Its message is valid UTF-8."""
        if not line.isascii():
            line = line.replace(_BOM, b"").decode(errors="replace").encode()
        if plain := _PLAIN(line):
            minute, second, zone, host = plain.groups()
            return (
                self._time(minute, second, zone, host),
                True,
                host,
                line[plain.end() :].rstrip(_BLANK),
            )
        return self._dialect(line.strip(_BLANK), sender)

    def _dialect(self, line: bytes, sender: bytes) -> Record:
        if priority := _PRIORITY.match(line):
            line = line[priority.end() :]
        for dialect in (_RFC5424, _STAMPED, _KEY_VALUE, _UNSTAMPED):
            if header := dialect.match(line):
                break
        else:
            return None, False, None, line
        part = header.groupdict(b"").get
        host = part("early_host") or part("host", b"").strip(b"-") or None
        message = line[header.end() :] or part("data", b"")
        if not part("second"):
            return None, False, host, message
        minute = b" ".join(
            part(name, b"") for name in ("year", "late_year", "minute", "date", "clock")
        )
        second = part("second", b"").replace(b",", b".")
        time = self._time(minute, second, part("zone", b"").strip(), host or sender)
        return time, not part("mark"), host, message

    def _time(self, minute: bytes, second: bytes, written_zone: bytes, host: bytes) -> float | None:
        key = minute, written_zone, self._zone_of(host) if self._zone_of else self._zone
        try:
            start = self._minutes[key]
        except KeyError:
            if len(self._minutes) >= _CACHED_MINUTES:
                self._minutes.clear()
            start = self._minutes[key] = minute_of(*key, self._now)
        return None if start is None else start + float(second)


def unwrap(message: bytes) -> tuple[bytes, int]:
    """The event inside rsyslog's "message repeated N times", and how often it happened."""
    if repeated := _REPEATED.match(message):
        return (repeated[1] or b"") + repeated[3], int(repeated[2])
    return message, 1
