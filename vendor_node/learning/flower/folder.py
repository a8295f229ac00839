"""The link's folder and each site's: settings, the link's certificate and the sites' keys."""

import ipaddress
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, ClassVar, Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from pydantic import Field

from corrobit.address import Address
from corrobit.config import Document, Model, OneOrMore, RelativePath
from corrobit.errors import InputError
from vendor_node.settings import HostPort

_LIFETIME = timedelta(days=2 * 365)
_LINK = """\
address: '{address}'   # what the sites dial, which link.crt names
listen: '{listen}'
"""
_SITE = """\
name: '{name}'
link: '{address}'
node: node.yaml            # this site's node file, for its inventory and time zone
readings: [readings.csv]
tickets: tickets.csv
"""


class _Settings(Model):
    file_name: ClassVar[str]
    folder: RelativePath = Path()

    @classmethod
    def load(cls, path: Path) -> Self:
        """Given the file or its folder."""
        file = path / cls.file_name if path.is_dir() else path
        if not file.exists():
            raise InputError("does not exist. `corrobit-node federate init` makes it.", file)
        return Document.read(file.absolute()).validate(cls)

    @property
    def certificate(self) -> Path:
        return self.folder / "link.crt"

    @property
    def home(self) -> Path:
        """Flower's own files."""
        return self.folder / "flower"


class Link(_Settings):
    file_name = "link.yaml"
    address: HostPort
    listen: HostPort

    @property
    def key(self) -> Path:
        return self.folder / "link.key"

    @property
    def admitted(self) -> list[Path]:
        """The public key of each site that may connect."""
        return sorted((self.folder / "admitted").glob("*.pub"))


class Site(_Settings):
    file_name = "site.yaml"
    name: str = Field(min_length=1, max_length=64)
    link: HostPort
    node: RelativePath
    readings: Annotated[tuple[RelativePath, ...], OneOrMore] = Field(min_length=1)
    tickets: RelativePath

    @property
    def key(self) -> Path:
        return self.folder / "site.key"


def initialise(folder: Path, address: Address | None, sites: Sequence[str]) -> Iterator[Path]:
    """Make what is missing, and name it. Nothing that exists is touched."""
    for name in sites:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise InputError(f'"{name}" cannot name a site. Use letters, digits, - and _.')
    if not (folder / Link.file_name).exists():
        if address is None:
            raise InputError("a new link needs --address, the host and port that its sites dial.")
        if address.host in ("0.0.0.0", "::"):
            raise InputError(f"no site can dial {address}. Give this machine's name or address.")
        everywhere = Address("::" if ":" in address.host else "0.0.0.0", address.port)
        settings = _LINK.format(
            address=address, listen=address if address.is_loopback else everywhere
        )
        _names_of(address.host)
        yield _create(folder.absolute() / Link.file_name, settings.encode())
    link = Link.load(folder)
    if address and str(address) != link.address:
        raise InputError(f"is for {link.address}. Leave out --address.", folder / Link.file_name)
    if link.certificate.exists() != link.key.exists():
        left = link.key if link.key.exists() else link.certificate
        fix = "Restore the other, or delete this one too to make a new pair."
        raise InputError(f"is half of the pair link.crt and link.key. {fix}", left)
    if not link.certificate.exists():
        key = ec.generate_private_key(ec.SECP256R1())
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        yield _create(link.key, private, secret=True)
        yield _create(link.certificate, _self_signed(key, Address.parse(link.address).host))
    for name in sites:
        if not (admitted := link.folder / "admitted" / f"{name}.pub").exists():
            key, own = ec.generate_private_key(ec.SECP384R1()), link.folder / "sites" / name
            if own.joinpath("site.key").exists():
                fix = "Delete the folder or move it away, and the site is admitted with a new key."
                raise InputError(f"holds a key that has been shut out. {fix}", own)
            private = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
            yield _create(own / "site.key", private, secret=True)
            yield _create(own / "link.crt", link.certificate.read_bytes())
            settings = _SITE.format(name=name, address=link.address)
            yield _create(own / Site.file_name, settings.encode())
            public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
            yield _create(admitted, public + b"\n")


def _self_signed(key: ec.EllipticCurvePrivateKey, host: str) -> bytes:
    """The sites trust this one certificate, so there is no authority whose key could be lost."""
    name, now = x509.Name.from_rfc4514_string("CN=Corrobit link"), datetime.now(UTC)
    builder = x509.CertificateBuilder(
        name,
        name,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=1),
        now + _LIFETIME,
    ).add_extension(x509.SubjectAlternativeName(_names_of(host)), critical=False)
    return builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)


def _names_of(host: str) -> list[x509.GeneralName]:
    """The link's own programs reach it on loopback."""
    loopback = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    try:
        return [x509.IPAddress(ipaddress.ip_address(host)), loopback]
    except ValueError:
        if not re.fullmatch(r"[a-z0-9._-]+", host):
            raise InputError(f'"{host}" is not a host. Give its name in ASCII.') from None
        return [x509.DNSName(host), loopback]


def _create(path: Path, content: bytes, secret: bool = False) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600 if secret else 0o644, exist_ok=False)
    path.write_bytes(content)
    return path
