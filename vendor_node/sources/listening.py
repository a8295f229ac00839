"""What the sources that listen share: their address, their socket and their certificate."""

import errno
import socket
import ssl
import struct
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import PlainValidator

from corrobit.address import Address
from corrobit.errors import InputError, UnavailableError
from vendor_node.sources.base import MAX_CONNECTIONS

_RECEIVE_BUFFER = 32 * 2**20
_SO_MEMINFO = 55
_MEMINFO = struct.Struct("8I I")  # Linux gives the count of dropped datagrams ninth.
_FIXES = {
    errno.EADDRINUSE: "Stop what holds the port, or pick another.",
    errno.EACCES: "Pick a port above 1023, or grant CAP_NET_BIND_SERVICE.",
}


class Endpoint(NamedTuple):
    scheme: str
    address: Address

    def __str__(self) -> str:
        return f"{self.scheme}://{self.address}"


def written_as(*schemes: str, port: int) -> PlainValidator:
    """Reads `scheme://host:port`."""

    def parse(text: Any) -> Endpoint:
        scheme, _, address = str(text).strip().partition("://")
        if scheme.lower() not in schemes:
            forms = " or ".join(f"{scheme}://127.0.0.1:{port}" for scheme in schemes)
            raise ValueError(f'"{text}" is not where to listen. Write it like {forms}.')
        return Endpoint(scheme.lower(), Address.parse(address.rstrip("/")))

    return PlainValidator(parse)


def bind(endpoint: Endpoint) -> socket.socket:
    """A socket that listens and does not block."""
    kind = socket.SOCK_DGRAM if endpoint.scheme == "udp" else socket.SOCK_STREAM
    family = socket.AF_INET6 if ":" in endpoint.address.host else socket.AF_INET
    listener = socket.socket(family, kind)
    try:
        if kind == socket.SOCK_DGRAM:
            # Linux grants up to net.core.rmem_max; it carries a burst over a pause of the node.
            size = _RECEIVE_BUFFER if sys.platform == "linux" else 4 * 2**20
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
            listener.bind(endpoint.address)
        else:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            listener.bind(endpoint.address)
            listener.listen(MAX_CONNECTIONS)
    except OSError as error:
        listener.close()
        fix = _FIXES.get(error.errno or 0, "Give an address of this machine.")
        raise UnavailableError(f"cannot listen on {endpoint}: {error.strerror}. {fix}") from None
    listener.setblocking(False)
    return listener


def datagrams_dropped(listener: socket.socket) -> int:
    """How many the kernel threw away for want of room. Only Linux tells."""
    if sys.platform != "linux":
        return 0
    info = listener.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size)
    return int(_MEMINFO.unpack(info)[-1])


def sender_name(host: str) -> str:
    """An IPv4 sender as inventories write it, also when it reached an IPv6 socket."""
    return host.removeprefix("::ffff:")


def server_context(
    certificate: Path, key: Path | None, authority: Path | None = None
) -> ssl.SSLContext:
    """With an `authority`, senders must show a certificate that it issued."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
        if authority:
            context.load_verify_locations(authority)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        files = ", ".join(str(path) for path in (certificate, key, authority) if path)
        fix = "Give a PEM certificate and its unencrypted key."
        raise InputError(f"cannot be used for TLS: {error.strerror}. {fix}", files) from None
    return context
