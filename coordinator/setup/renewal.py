"""Renewing the certificates that stay with the operator. Their keys stay the same."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from cryptography import x509

from coordinator.setup.authority import Authority, PublicKey
from corrobit import tls
from corrobit.errors import InputError
from corrobit.tls import Credentials, Identity

log = logging.getLogger(__name__)


def renew_if_due(folder: Path) -> Credentials:
    """Returns the coordinator's credentials as they are afterwards."""
    own = Credentials.load(folder, "coordinator")
    if time.time() < own.renewal_due or (authority := Authority.read(folder)) is None:
        return own
    for role in ("operator", "coordinator"):
        if (path := folder / f"{role}.crt").exists():
            reissue(path, authority, role)
            log.info("renewed %s", path)
    return Credentials.load(folder, "coordinator")


def reissue(path: Path, authority: Authority, role: str, hosts: Sequence[str] = ()) -> None:
    """`hosts` go ahead of those that it has."""
    old = path.read_bytes()
    if not isinstance(key := x509.load_pem_x509_certificate(old).public_key(), PublicKey):
        raise InputError("has neither an EC nor an RSA key. Replace it.", path)
    names = list(dict.fromkeys([*hosts, *tls.hosts_in(old)])) if role == "coordinator" else []
    tls.save(path, authority.sign(Identity(role, role), key, names))
