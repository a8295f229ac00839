"""The kinds of source, and how an item of `sources:` picks one."""

import pkgutil
from typing import Annotated

from pydantic import PlainValidator, ValidationInfo

from vendor_node.sources.base import Source

KINDS = {
    "syslog": "syslog:Syslog",
    "file": "logfile:LogFile",
    "readings": "table:Table",
    "prometheus": "prometheus:Prometheus",
    "snmp": "snmp:SnmpPoll",
    "traps": "traps:SnmpTraps",
    "gnmi": "gnmi:Gnmi",
    "grpc": "pushed:Pushed",
    "alertmanager": "alertmanager:Alertmanager",
}


def _pick(item: object, info: ValidationInfo) -> Source:
    if isinstance(item, Source):
        return item
    keys = [str(key).strip().lower() for key in item] if isinstance(item, dict) else []
    kinds = [key for key in keys if key in KINDS]
    if len(kinds) != 1:
        raise ValueError(
            f"needs exactly one of: {', '.join(KINDS)}. "
            "Give each source its own dash, like `- syslog: udp://127.0.0.1:5514`."
        )
    kind: type[Source] = pkgutil.resolve_name(f"{__package__}.{KINDS[kinds[0]]}")
    return kind.model_validate(item, context=info.context)


SourceEntry = Annotated[Source, PlainValidator(_pick)]
