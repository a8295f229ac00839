"""Each parser that we wrote, as a function of bytes that raises only when it has a bug."""

import contextlib
import tempfile
from datetime import UTC
from functools import cache
from pathlib import Path

from coordinator.federation import Federation
from coordinator.federation.scopes import Scopes
from coordinator.setup.authority import Authority
from corrobit.address import Address
from corrobit.dates import Times
from corrobit.errors import InputError
from corrobit.invitation import Invitation
from corrobit.tickets import read_tickets
from corrobit.times import format_duration, format_time, parse_duration, parse_time
from corrobit.tls import Credentials, Identity
from tests.support import ROOT
from vendor_node.inventory import Inventory
from vendor_node.matching import patterns
from vendor_node.recordings.readings import read_readings
from vendor_node.settings import NodeSettings
from vendor_node.sources.framing import Frames
from vendor_node.syslog.header import Parser, unwrap

STARTER = ROOT / "coordinator/setup/templates/starter"
EXAMPLES = ROOT / "simulations/examples"
TARGETS = {}
"""By name: the function, and good inputs to start from."""


def target(*seeds):
    def register(parse):
        def run(data):
            with contextlib.suppress(InputError):
                parse(data)

        read = [it.read_bytes() if isinstance(it, Path) else it.encode() for it in seeds]
        TARGETS[parse.__name__] = run, read

    return register


@cache
def _scratch():
    folder = tempfile.TemporaryDirectory(prefix="corrobit-")
    (Path(folder.name) / "scopes.csv").write_bytes((STARTER / "scopes.csv").read_bytes())
    return folder


def saved(data, name):
    (path := Path(_scratch().name) / name).write_bytes(data)
    return path


def text(data):
    return data.decode(errors="replace")


@target(
    '<34>1 2027-01-04T10:00:00.003+01:00 r1 app 7 ID47 [a b="c"] down',
    "<189>Jan  4 10:00:00 r1 app[7]: last message repeated 3 times",
    "<189>52: r1: *Jan  4 2027 10:00:00.123 PST: %LINK-3-UPDOWN: Interface Gi0/1, down",
    "RP/0/RP0/CPU0:Aug  4 10:00:00.123 : bgp[1051]: %ROUTING-BGP-5-ADJCHANGE : neighbor Down",
    "2027 Jan  4 10:00:00 UTC sw1 %ETHPORT-5-IF_DOWN: message repeated 2 times: [ x]",
)
def syslog(data):
    parser = Parser()
    parser.set_present(1.8e9)
    time, _, _, message = parser.parse(data, b"sender")
    unwrap(message)[0].decode()
    if time is not None:
        format_time(time)


@target("\x0311 <13>one two9 <13>three<13>four\n<13>five")
def frames(data):
    """However a stream is cut on the way, it gives the same lines."""
    size, stream = data[0] % 16 + 1 if data else 1, data[1:]
    whole, cut = Frames(), Frames()
    pieces = [cut.feed(stream[at : at + size]) for at in range(0, len(stream), size)]
    assert b"".join(pieces) + cut.finish() == whole.feed(stream) + whole.finish()


@target(
    "RAISE LOS port=(?P<component>\\S+)\nRAISE LOS port=a",
    "(?i)link (up|down)+ on [a-z]{2,}\\.\nLINK DOWN on ab.",
    "(?:alpha|beta)? gamma\\x41\\d* delta\n gammaA delta",
)
def pattern(data):
    """The shortcuts ahead of RE2 never lose a line that it would match."""
    written, _, line = text(data).partition("\n")
    if not patterns.compiled(written).ok():
        return
    head, needs = patterns.split(written)[0], patterns.needs(written)
    matches = patterns.compiled(written).Match(
        patterns.re2._Anchor.UNANCHORED, line.encode(), 0, len(line.encode())
    )
    if matches[0] != (-1, -1) and line.isascii():
        held = line.lower() if patterns.folds_case(written) else line
        assert head in line
        assert all(any(it in held for it in need) for need in needs)


@target("2027-01-31T23:00:00+01:00", "31/01/2027 11:00 PM CET", "Jan 4, 2027", "46000.5", "1.8e12")
def date(data):
    times = Times(UTC)
    times.learn([text(data)])
    format_time(times.read(text(data)))


@target("1h30m", "500 ms", "[::1]:7443", "2027-01-31T23:00:00Z")
def argument(data):
    with contextlib.suppress(InputError):
        format_duration(parse_duration(text(data)))
    with contextlib.suppress(InputError):
        format_time(parse_time(text(data)))
    address = Address.parse(text(data))
    assert Address.parse(str(address)) == address


@target(STARTER / "federation.yaml", EXAMPLES / "metro-ring/federation.yaml")
def federation(data):
    Federation.from_json(Federation.load(saved(data, "federation.yaml")).to_json())


@target(STARTER / "router.yaml", *sorted(EXAMPLES.glob("metro-ring/[op]*.yaml")))
def node(data):
    NodeSettings.load(saved(data, "node.yaml"))


@target(STARTER / "scopes.csv", 'Scope;Latitude;Longitude;depends on\na;1,5;2;\n"b";3;4;a\n')
def scopes(data):
    Scopes.read(saved(data, "other-scopes.csv"))


@target(STARTER / "router-inventory.csv", "device,component,scope,address\nr*,Gi0/[1-3],a,::1\n")
def inventory(data):
    Inventory.read(saved(data, "inventory.csv")).locate("r1", "Gi0/1")


@target(
    "time,device,component,metric,value\n2027-01-04 10:00,r1,p1,rx,-28.5 dBm\n",
    'date;time;device;rx\n04.01.2027;10:00;r1;"1.234,5"\n',
    '{"time": 1800000000, "device": "r1", "rx": 1e3}\n',
)
def readings(data):
    for reading in read_readings(saved(data, "readings.csv"), UTC, {"rx"}):
        format_time(reading.time)


@target("scope,failure,start,end\ns01,cut,2027-01-04 10:00,2027-01-04 11:00\nTotal,1,,\n")
def tickets(data):
    read_tickets(saved(data, "tickets.csv"))


def _invitation():
    authority = Authority.create()
    pair = authority.issue(Identity("invitation", "power"), uris=["dns:///localhost:1"])
    credentials = Credentials(authority.pair.certificate, *pair)
    return str(Invitation("power", Address("localhost", 1), credentials))


@target(_invitation())
def invitation(data):
    Invitation.parse(text(data), Path("invitation"))
