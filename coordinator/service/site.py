"""Where a coordinator runs: its addresses, certificates and state folder. A reload keeps these."""

import contextlib
import fcntl
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from coordinator.federation import Federation
from corrobit.address import Address, require_loopback
from corrobit.errors import InputError, UnavailableError
from corrobit.tls import Credentials


@dataclass(frozen=True)
class Site:
    state: Path
    listen: Address
    http: socket.socket
    credentials: Credentials | None
    """None under --plaintext."""

    @classmethod
    @contextlib.contextmanager
    def claim(cls, federation: Federation, listen: str | None, plaintext: bool) -> Iterator["Site"]:
        settings = federation.settings
        address = Address.parse(listen or settings.listen)
        credentials = None
        if plaintext:
            require_loopback(address)
        else:
            credentials = Credentials.load(settings.tls, "coordinator")
        next_port = address.port + 1 if 0 < address.port < 65535 else 0
        http = Address.parse(settings.http) if settings.http else Address("127.0.0.1", next_port)
        if not http.is_loopback:
            raise InputError(f"http: {http} is not loopback. Use 127.0.0.1, behind your own proxy.")

        settings.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (settings.state / "coordinator.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = f"another coordinator is using {settings.state}. Stop it first."
                raise UnavailableError(message) from None
            # gRPC would not say why it cannot bind, and accepts half of `localhost` being taken.
            _bind(address, "listen").close()
            with _bind(http, "http") as bound:
                yield cls(settings.state, address, bound, credentials)


def _bind(address: Address, setting: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise UnavailableError(
            f"cannot listen on {address}: {cause}. Free the port, or change `{setting}:`."
        ) from None
