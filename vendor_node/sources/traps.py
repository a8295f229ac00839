"""SNMP traps and informs, v2c and v3, each written as a line: `linkDown ifIndex.3=3 ...`."""

import asyncio
import socket
import time
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, model_validator

from corrobit.config import OneOrMore
from vendor_node.sources import listening
from vendor_node.sources.base import Outlet, Source
from vendor_node.sources.events import event_line
from vendor_node.sources.listening import Endpoint, written_as
from vendor_node.sources.oids import NAMES, Oid, named
from vendor_node.sources.snmp_access import User

MAX_SENDERS = 10_000

_UPTIME, _TRAP = "1.3.6.1.2.1.1.3.0", "1.3.6.1.6.3.1.1.4.1.0"
_USM = 3


class SnmpTraps(Source):
    feeds = "lines"
    library = "pysnmp", "snmp"

    traps: Annotated[Endpoint, written_as("udp", port=1162)]
    community: Annotated[tuple[SecretStr, ...], OneOrMore] = ()
    user: Annotated[tuple[User, ...], OneOrMore] = ()
    names: dict[str, Oid] = Field(default_factory=dict)
    device: str | None = None
    engine_id: Annotated[str, Field(pattern=r"^([0-9a-fA-F]{2}){5,32}$")] | None = None
    """Ours, for devices that must be told it before they send v3 informs."""

    @model_validator(mode="after")
    def _some_way_in(self) -> Self:
        if not self.community and not self.user:
            raise ValueError("needs `community:` for v2c or `user:` for v3.")
        return self

    async def run(self, outlet: Outlet) -> None:
        receiver = _Receiver(self, outlet)
        with listening.bind(self.traps) as listener:
            receiver.listen(listener)
            outlet.up()
            try:
                dropped = 0
                while True:
                    await asyncio.sleep(1)
                    before, dropped = dropped, listening.datagrams_dropped(listener)
                    outlet.lost("receive buffer full", (dropped - before) % 2**32)
            finally:
                receiver.engine.close_dispatcher()
                await asyncio.sleep(0)


class _Receiver:
    """Stands between the socket and pysnmp, so that each datagram is either heard or counted."""

    def __init__(self, source: SnmpTraps, outlet: Outlet):
        from pysnmp.entity import config
        from pysnmp.entity.engine import SnmpEngine
        from pysnmp.entity.rfc3413.ntfrcv import NotificationReceiver
        from pysnmp.proto.rfc1902 import OctetString

        self._source, self._outlet = source, outlet
        self._names = NAMES | {oid: name for name, oid in source.names.items()}
        self._users = {user.name: user for user in source.user}
        self.engine = SnmpEngine(source.engine_id and OctetString(hexValue=source.engine_id))
        self._senders = {(bytes(self.engine.snmpEngineID), name) for name in self._users}
        self._heard = False
        self._failure: dict[str, Any] = {}
        for number, community in enumerate(source.community):
            config.add_v1_system(self.engine, f"community-{number}", community.get_secret_value())
        for user in source.user:
            config.add_v3_user(self.engine, user.name, **user.keys())
        self.engine.observer.register_observer(
            lambda _engine, _point, facts, _context: self._failure.update(facts),
            "rfc3412.prepareDataElements:sm-failure",
        )
        NotificationReceiver(self.engine, self._hear)

    def listen(self, listener: socket.socket) -> None:
        from pysnmp.carrier.asyncio.dgram import udp, udp6
        from pysnmp.entity import config

        six = listener.family == socket.AF_INET6
        carrier = (udp6.Udp6Transport if six else udp.UdpTransport)().open_server_mode(
            sock=listener
        )
        config.add_transport(self.engine, (udp6 if six else udp).DOMAIN_NAME, carrier)
        self.engine.transport_dispatcher.unregister_recv_callback()
        self.engine.transport_dispatcher.register_recv_callback(self._receive)

    def _receive(self, _dispatcher: Any, *datagram: Any) -> None:
        try:
            if not self._dispatch(datagram) and not self._meet(datagram):
                self._outlet.lost("wrong community, user or password")
        except Exception:  # Bytes that are not SNMP raise nearly anything in the decoder.
            self._outlet.lost("not SNMP")

    def _dispatch(self, datagram: tuple[Any, ...]) -> bool:
        self._heard = False
        self._failure.clear()
        self.engine.message_dispatcher.receive_message(self.engine, *datagram)
        return self._heard

    def _meet(self, datagram: tuple[Any, ...]) -> bool:
        """A v3 trap is signed for its sender's engine. Derive that key, and keep it if it fits."""
        from pyasn1.codec.ber.decoder import decode
        from pysnmp.entity import config
        from pysnmp.proto import errind
        from pysnmp.proto.secmod.rfc3414.service import UsmSecurityParameters

        if not self._failure:
            return False
        fault = self._failure["statusInformation"]["errorIndication"]
        security, _ = decode(self._failure["securityParameters"], UsmSecurityParameters())
        sender, name = security["msgAuthoritativeEngineId"], str(security["msgUserName"])
        if not name or fault == errind.notInTimeWindow:
            return True  # An inform's sender asks for our id and time, and then sends it.
        key = bytes(sender), name
        if name not in self._users or key in self._senders or len(self._senders) > MAX_SENDERS:
            return False
        config.add_v3_user(self.engine, name, securityEngineId=sender, **self._users[name].keys())
        if self._dispatch(datagram):
            self._senders.add(key)
        else:
            config.delete_v3_user(self.engine, name, sender)
        return self._heard

    def _hear(self, engine: Any, _state: Any, _id: Any, _name: Any, values: Any, _: Any) -> None:
        message = engine.observer.get_execution_context("rfc3412.receiveMessage:request")
        # pysnmp would take an unsigned trap in the name of a user who has a password.
        user = (
            self._users[str(message["securityName"])] if message["securityModel"] == _USM else None
        )
        if user is None or message["securityLevel"] >= user.level:
            sender = listening.sender_name(message["transportAddress"][0])
            self._outlet.lines(_line(values, self._names), self._source.device or sender)
            self._heard = True


def _line(values: Any, names: dict[str, str]) -> bytes:
    fields = {str(oid): value.prettyPrint() for oid, value in values}
    fields.pop(_UPTIME, None)
    trap = named(fields.pop(_TRAP, ""), names)
    return event_line(time.time(), "trap", trap, ((named(o, names), v) for o, v in fields.items()))
