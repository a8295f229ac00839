"""SNMP traps and informs, v2c and v3, each written as a line: `linkDown ifIndex.3=3 ...`."""

import asyncio
import time
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, model_validator

from corrobit.config import OneOrMore
from vendor_node.sources import listening
from vendor_node.sources.base import Outlet, Source
from vendor_node.sources.events import event_line
from vendor_node.sources.listening import Endpoint, written_as
from vendor_node.sources.snmp_access import Oid, User

_UPTIME, _TRAP = "1.3.6.1.2.1.1.3.0", "1.3.6.1.6.3.1.1.4.1.0"
_STANDARD_NAMES = {
    "1.3.6.1.6.3.1.1.5.1": "coldStart",
    "1.3.6.1.6.3.1.1.5.2": "warmStart",
    "1.3.6.1.6.3.1.1.5.3": "linkDown",
    "1.3.6.1.6.3.1.1.5.4": "linkUp",
    "1.3.6.1.6.3.1.1.5.5": "authenticationFailure",
    "1.3.6.1.2.1.2.2.1.1": "ifIndex",
    "1.3.6.1.2.1.2.2.1.2": "ifDescr",
    "1.3.6.1.2.1.2.2.1.7": "ifAdminStatus",
    "1.3.6.1.2.1.2.2.1.8": "ifOperStatus",
    "1.3.6.1.2.1.31.1.1.1.1": "ifName",
    "1.3.6.1.2.1.31.1.1.1.18": "ifAlias",
}
# pysnmp's wildcard: a v3 trap is signed for its sender's engine, whose id need not be listed.
_ANY_ENGINE = bytes(5)


class SnmpTraps(Source):
    feeds = "lines"

    traps: Annotated[Endpoint, written_as("udp", port=1162)]
    community: Annotated[tuple[SecretStr, ...], OneOrMore] = ()
    user: Annotated[tuple[User, ...], OneOrMore] = ()
    names: dict[str, Oid] = Field(default_factory=dict)
    device: str | None = None

    @model_validator(mode="after")
    def _some_way_in(self) -> Self:
        if not self.community and not self.user:
            raise ValueError("needs `community:` for v2c or `user:` for v3.")
        return self

    async def run(self, outlet: Outlet) -> None:
        from pysnmp.carrier.asyncio.dgram import udp, udp6
        from pysnmp.entity import config
        from pysnmp.entity.rfc3413.ntfrcv import NotificationReceiver

        names = _STANDARD_NAMES | {oid: name for name, oid in self.names.items()}

        def receive(engine: Any, _state: Any, _id: Any, _context: Any, values: Any, _: Any) -> None:
            message = engine.observer.get_execution_context("rfc3412.receiveMessage:request")
            sender = listening.sender_name(message["transportAddress"][0])
            outlet.lines(_line(values, names), self.device or sender)

        engine = self._engine()
        engine.observer.register_observer(
            lambda *_: outlet.lost("wrong community, user or password"),
            "rfc2576.prepareDataElements:sm-failure",
            "rfc3412.prepareDataElements:sm-failure",
        )
        NotificationReceiver(engine, receive)
        with listening.bind(self.traps) as listener:
            six = ":" in self.traps.address.host
            carrier, domain = (udp6.Udp6Transport, udp6) if six else (udp.UdpTransport, udp)
            config.add_transport(
                engine, domain.DOMAIN_NAME, carrier().open_server_mode(sock=listener)
            )
            outlet.up()
            try:
                dropped = 0
                while True:
                    await asyncio.sleep(1)
                    before, dropped = dropped, listening.datagrams_dropped(listener)
                    outlet.lost("receive buffer full", (dropped - before) % 2**32)
            finally:
                engine.close_dispatcher()
                await asyncio.sleep(0)

    def _engine(self) -> Any:
        from pysnmp.entity import config
        from pysnmp.entity.engine import SnmpEngine
        from pysnmp.proto.rfc1902 import OctetString

        engine = SnmpEngine()
        for number, community in enumerate(self.community):
            config.add_v1_system(engine, f"community-{number}", community.get_secret_value())
        for user in self.user:
            for sender in (None, OctetString(_ANY_ENGINE)):
                config.add_v3_user(engine, user.name, securityEngineId=sender, **user.keys())
        return engine


def _line(values: Any, names: dict[str, str]) -> bytes:
    fields = {str(oid): value.prettyPrint() for oid, value in values}
    fields.pop(_UPTIME, None)
    trap = _named(fields.pop(_TRAP, ""), names)
    return event_line(time.time(), "trap", trap, ((_named(o, names), v) for o, v in fields.items()))


def _named(oid: str, names: dict[str, str]) -> str:
    """The OID with its longest known start replaced by that name."""
    start = oid
    while start and start not in names:
        start = start.rpartition(".")[0]
    return names.get(start, "") + oid[len(start) :]
