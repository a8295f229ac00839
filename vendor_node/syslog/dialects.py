"""Headers beyond the plainest: RFC 5424 and the makers' own.

Every expression is anchored and has bounded or possessive repeats, so none can take more than
linear time.
"""

import re
import time

from corrobit.dates import ZONE_NAMES
from vendor_node.syslog.stamps import DATE, OFFSET

Stamp = tuple[bytes, bytes, bytes]
"""The date with hour and minute, the second and the zone, as written."""

_MINUTE = "year", "late_year", "minute", "date", "clock"
_PARTS = {
    b"host": rb"\w(?:[\w.:/@-]{0,253}\w)?",
    b"minute": rb"%b(?:T|:| {1,2})\d\d?:\d\d" % DATE,
    b"second": rb"[0-6]\d(?:[.,]\d{1,9})?",
    b"offset": OFFSET,
    b"names": b"|".join(ZONE_NAMES),
}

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
    rb"(?:\d{1,10}: {1,2}){0,2}"
    rb"(?:(?!SLOT \d)(?P<early_host>%(host)b) ?:? (?:[a-z]\w{0,30} (?=\d{4}-))??)??"
    rb"(?:\[syslog@9 [^\]]{1,200}\]: )?(?:\d{1,10}: ){0,2}"
    rb"(?:(?:[A-Z]{2,3}/)?\d{1,3}/[\w/]{1,24}:|SLOT \d\d?:)?" % _PARTS
)
_STAMPED = re.compile(
    _AHEAD + rb"(?P<mark>[*.]?) ?(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?\[?"
    rb"(?P<minute>%(minute)b):(?P<second>%(second)b)(?:\.\d{1,3})?"
    rb"(?: (?P<year>\d{4})(?= |:(?!\S)))?"
    rb"(?P<zone>Z| ?(?:UTC|GMT)?%(offset)b| (?:%(names)b)"
    # An operator may call a zone anything. Unless the host came first, such a word may be the host.
    rb"| (?(early_host)[A-Za-z][\w/]{1,31}|[A-Za-z]{2,7})(?=: {1,2}(?:%%|\S++ %%)))?"
    rb"(?: (?P<late_year>\d{4})(?= |:(?!\S)))?\]?"
    rb"(?: ?: *+|\s++(?(early_host)|(?:(?P<host>%(host)b)(?: :)?\s++)?)|$)" % _PARTS
)
# A Cisco device may stamp with its uptime, or not at all.
_UNSTAMPED = re.compile(
    rb"(?:\d{1,10}: ){1,2}(?:(?!\d+[:wdy]\d)(?P<host>%(host)b): )?(?:\d[\d:wdhy]{2,11}: )?(?=%%)"
    % _PARTS
)
# Meraki counts seconds since 1970. Until its clock is set, it starts from the year 2000.
_EPOCH = re.compile(rb"(?:1 )?(\d{9,10})(\.\d{6,9}) (\S++) ++")
_SET_CLOCK_DIGITS = 10


def split(line: bytes) -> tuple[Stamp | None, bool, bytes | None, bytes]:
    """A line's stamp, whether the sender vouches for its clock, the host and the message."""
    if priority := _PRIORITY.match(line):
        line = line[priority.end() :]
    if header := _EPOCH.match(line):
        seconds, fraction, device = header.groups()
        utc = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(int(seconds))).encode()
        trusted = len(seconds) == _SET_CLOCK_DIGITS
        return (utc[:-3], utc[-2:] + fraction, b"Z"), trusted, device, line[header.end() :]
    for dialect in (_RFC5424, _STAMPED, _KEY_VALUE, _UNSTAMPED):
        if header := dialect.match(line):
            break
    else:
        return None, False, None, line
    part = header.groupdict(b"").get
    host = part("early_host") or part("host", b"").strip(b"-") or None
    message = line[header.end() :] or part("data", b"")
    if not (second := part("second")):
        return None, False, host, message
    minute = b" ".join([part(name, b"") for name in _MINUTE])
    stamp = minute, second.replace(b",", b"."), part("zone", b"").strip()
    return stamp, not part("mark"), host, message
