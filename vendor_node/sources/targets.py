"""The devices that a source dials."""

from typing import Annotated, Any

from pydantic import PlainValidator

from corrobit.address import Address


def usually_on(port: int) -> PlainValidator:
    """Reads `host` or `host:port`."""

    def parse(value: Any) -> Address:
        text = str(value).strip()
        return Address.parse(text if ":" in text.rpartition("]")[2] else f"{text}:{port}")

    return PlainValidator(parse)


SnmpTarget = Annotated[Address, usually_on(161)]
GnmiTarget = Annotated[Address, usually_on(9339)]
