"""Object identifiers: numeric, or by a standard name. No MIB is loaded."""

import re
from typing import Annotated

from pydantic import AfterValidator

from corrobit.text import suggest

_NUMERIC = re.compile(r"[0-2](\.\d{1,10}){1,127}")
_SYSTEM = "1.3.6.1.2.1.1"

# Each name's place in its list is its last number. From RFC 3418 and RFC 2863.
_CHILDREN = {
    _SYSTEM: "sysDescr sysObjectID sysUpTime sysContact sysName sysLocation",
    "1.3.6.1.2.1.2.2.1": """
        ifIndex ifDescr ifType ifMtu ifSpeed ifPhysAddress ifAdminStatus ifOperStatus ifLastChange
        ifInOctets ifInUcastPkts ifInNUcastPkts ifInDiscards ifInErrors ifInUnknownProtos
        ifOutOctets ifOutUcastPkts ifOutNUcastPkts ifOutDiscards ifOutErrors""",
    "1.3.6.1.2.1.31.1.1.1": """
        ifName ifInMulticastPkts ifInBroadcastPkts ifOutMulticastPkts ifOutBroadcastPkts
        ifHCInOctets ifHCInUcastPkts ifHCInMulticastPkts ifHCInBroadcastPkts
        ifHCOutOctets ifHCOutUcastPkts ifHCOutMulticastPkts ifHCOutBroadcastPkts
        ifLinkUpDownTrapEnable ifHighSpeed ifPromiscuousMode ifConnectorPresent ifAlias""",
    "1.3.6.1.6.3.1.1.5": "coldStart warmStart linkDown linkUp authenticationFailure",
}

NAMES = {
    f"{parent}.{number}": name
    for parent, names in _CHILDREN.items()
    for number, name in enumerate(names.split(), 1)
}
_BY_NAME = {name.lower(): oid for oid, name in NAMES.items()}


def _numeric(text: str) -> str:
    """Also from what net-snmp prints: `IF-MIB::ifName.3` or `iso.3.6.1`."""
    name, dot, rest = text.strip().removeprefix(".").rpartition("::")[2].partition(".")
    oid = ("1" if name == "iso" else _BY_NAME.get(name.lower(), name)) + dot + rest
    if oid.rpartition(".")[0] == _SYSTEM:
        oid += ".0"  # These are single objects, and no columns.
    if not _NUMERIC.fullmatch(oid):
        hint = suggest(name, NAMES.values())
        fix = hint if hint.endswith("?") else "`snmptranslate -On NAME` gives one."
        raise ValueError(f'"{text}" is neither a standard name nor a numeric OID. {fix}')
    return oid


Oid = Annotated[str, AfterValidator(_numeric)]


def named(oid: str, names: dict[str, str]) -> str:
    """The OID with its longest known start replaced by that name."""
    start = oid
    while start and start not in names:
        start = start.rpartition(".")[0]
    return names.get(start, "") + oid[len(start) :]
