"""Ready-made detectors for common equipment. A pack is a YAML file, here or a vendor's own."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from corrobit.config import Document, Model
from corrobit.errors import InputError
from corrobit.text import suggest
from vendor_node.detectors import detector_from
from vendor_node.detectors.base import Detector

FOLDER = Path(__file__).parent


class Pack(Model):
    description: str = ""
    detectors: dict[str, Annotated[Detector, PlainValidator(detector_from)]]
    failures: dict[str, Any] | None = None
    """Starter failures, for an operator to copy into the federation's file."""


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def read_pack(name: str, folder: Path) -> Pack:
    if name.lower().endswith((".yaml", ".yml")):
        return Document.read(folder / name).validate(Pack)
    if name.lower() not in names():
        raise InputError(f"is no pack. {suggest(name, names())}")
    return Document.read(FOLDER / f"{name.lower()}.yaml").validate(Pack)
