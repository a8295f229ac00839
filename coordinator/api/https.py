"""The certificate that the console shows off loopback, and the address that people reach it at."""

import socket
import ssl
from pathlib import Path

from corrobit.address import Address
from corrobit.errors import InputError
from corrobit.tls import hosts_in

_ANYWHERE = ("0.0.0.0", "::")


def tls_of(folder: Path, address: Address) -> tuple[tuple[Path, Path], str]:
    """`console.crt` and its key if the operator has put them there, or else the coordinator's."""
    stem = "console" if (folder / "console.crt").exists() else "coordinator"
    certificate, key = folder / f"{stem}.crt", folder / f"{stem}.key"
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError:
        message = f"and {key.name} are not a PEM certificate and its unencrypted key. Replace both."
        raise InputError(message, certificate) from None
    if address.host in _ANYWHERE:
        address = address._replace(host=_first_name(certificate))
    return (certificate, key), f"https://{address}"


def _first_name(path: Path) -> str:
    names = hosts_in(path.read_bytes())
    reachable = (it for it in names if not Address(it, 0).is_loopback and it not in _ANYWHERE)
    return next((it for it in reachable if "*" not in it), socket.gethostname())
