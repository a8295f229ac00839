"""Ready-made detectors for common equipment. A pack is a YAML file, here or a vendor's own."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from corrobit.config import Document, Model, OneOrMore
from corrobit.errors import InputError
from corrobit.text import suggest
from vendor_node.detectors import detector_from
from vendor_node.detectors.base import Detector, Names

FOLDER = Path(__file__).parent


class Signature(Model):
    present: Names
    absent: Names = ()
    within: str | None = None


class Failure(Model):
    """As in the federation's file, but with the pack's detectors in place of bits."""

    severity: str
    signatures: Annotated[tuple[Signature, ...], OneOrMore]

    def with_bits(self, bits: dict[str, str]) -> list[dict[str, Any]]:
        """The signatures whose detectors all have bits."""
        return [
            it.model_dump(exclude_defaults=True)
            | {"present": [bits[name] for name in it.present]}
            | ({"absent": [bits[name] for name in it.absent]} if it.absent else {})
            for it in self.signatures
            if {*it.present, *it.absent} <= bits.keys()
        ]


class Pack(Model):
    description: str = ""
    detectors: dict[str, Annotated[Detector, PlainValidator(detector_from)]]
    failures: dict[str, Failure] = Field(default_factory=dict)


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def starter_failures(
    vendor: str, include: dict[str, dict[str, int | None]], folder: Path
) -> dict[str, Any]:
    """The failures of some packs, in a vendor's bits, for the federation's file."""
    failures: dict[str, Any] = {}
    for pack, numbers in include.items():
        bits = {name: f"{vendor}.{bit}" for name, bit in numbers.items() if bit is not None}
        for name, failure in read_pack(pack, folder).failures.items():
            if signatures := failure.with_bits(bits):
                entry = {"id": len(failures) + 1, "severity": failure.severity, "signatures": []}
                failures.setdefault(name, entry)["signatures"] += signatures
    return failures


def read_pack(name: str, folder: Path) -> Pack:
    return Document.read(find_pack(name, folder)).validate(Pack)


def find_pack(name: str, folder: Path) -> Path:
    if name.lower().endswith((".yaml", ".yml")):
        return folder / name
    if name.lower() not in names():
        raise InputError(f'"{name}" is no pack. {suggest(name, names())}')
    return FOLDER / f"{name.lower()}.yaml"
