"""Certificates: who one names, and whether it can work, checked before anything is dialled.

A failed handshake tells neither side why, so every fault that shows in the files is found here.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import grpc
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from corrobit.errors import InputError

_SCHEME = "corrobit://"
_REISSUE = "The operator makes a new one by deleting it and its key, then running `corrobit init`."


class Identity(NamedTuple):
    """Whom a certificate names, in a URI such as `corrobit://vendor/optical`."""

    role: str
    name: str

    @classmethod
    def of(cls, certificate: x509.Certificate) -> "Identity | None":
        for extension in certificate.extensions:
            if isinstance(extension.value, x509.SubjectAlternativeName):
                for uri in extension.value.get_values_for_type(x509.UniformResourceIdentifier):
                    if uri.startswith(_SCHEME):
                        role, _, name = uri.removeprefix(_SCHEME).partition("/")
                        return cls(role, name)
        return None

    @property
    def uri(self) -> str:
        return f"{_SCHEME}{self.role}/{self.name}"


@dataclass(frozen=True)
class Credentials:
    """One party's PEM files."""

    authority: bytes
    certificate: bytes
    key: bytes

    @classmethod
    def load(cls, folder: Path, role: str, name: str | None = None) -> "Credentials":
        """Read `authority.crt`, `NAME.crt` and `NAME.key`. The name defaults to the role."""
        stem = name or role
        paths = [folder / file for file in ("authority.crt", f"{stem}.crt", f"{stem}.key")]
        credentials = cls(*map(_read, paths))
        credentials._check(Identity(role, stem), *paths)
        return credentials

    def for_client(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.authority, self.key, self.certificate)

    def for_server(self) -> grpc.ServerCredentials:
        return grpc.ssl_server_credentials(
            [(self.key, self.certificate)], self.authority, require_client_auth=True
        )

    def _check(self, expected: Identity, authority: Path, path: Path, key: Path) -> None:
        issuer = _certificate(self.authority, authority)
        certificate = _certificate(self.certificate, path)
        try:
            certificate.verify_directly_issued_by(issuer)
        except (ValueError, TypeError, InvalidSignature):
            message = f"was not issued by {authority}. Take both from the same federation."
            raise InputError(message, path) from None
        if (found := Identity.of(certificate)) != expected:
            holder = f"{found.role} {found.name}" if found else "nobody in a federation"
            message = f"names {holder}, not {expected.role} {expected.name}. Use the right file."
            raise InputError(message, path)
        try:
            public = load_pem_private_key(self.key, password=None).public_key()
        except (ValueError, TypeError):
            raise InputError(f"is not an unencrypted PEM key. {_REISSUE}", key) from None
        if public != certificate.public_key():
            raise InputError(f"is not the key of {path}. Copy the two together.", key)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot be read: {error.strerror}. `corrobit init` makes the certificates; "
            "for a trial on one machine, pass --plaintext to both sides.",
            path,
        ) from None


def _certificate(pem: bytes, path: Path) -> x509.Certificate:
    try:
        certificate = x509.load_pem_x509_certificate(pem)
    except ValueError:
        raise InputError(f"is not a PEM certificate. {_REISSUE}", path) from None
    now = datetime.now(UTC)
    if now > certificate.not_valid_after_utc:
        raise InputError(f"expired on {certificate.not_valid_after_utc:%F}. {_REISSUE}", path)
    if now < certificate.not_valid_before_utc:
        start = f"{certificate.not_valid_before_utc:%F %R} UTC"
        raise InputError(f"is not valid until {start}. Check this machine's clock.", path)
    return certificate
