"""What is to be learned, and where it goes."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from corrobit.config import Duration, Model, explain
from corrobit.errors import InputError
from corrobit.tables import column_name
from vendor_node.detectors.base import Bit

SUFFIX = ".safetensors"
MAX_METRICS = 256
MAX_FAILURES = 16


def _names(written: Any) -> Any:
    """Names may come in a list, with commas between them, or both."""
    text = written if isinstance(written, str) else ",".join(written)
    names = {column_name(name): name.strip() for name in text.split(",") if name.strip()}
    if not names:
        raise ValueError("is empty. Name at least one.")
    return tuple(names.values())


def _model_file(path: Path) -> Path:
    if not re.search(r"\w", path.name):
        raise ValueError(f"names no file. Write it like dirty-fibre{SUFFIX}.")
    return path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class Task(Model):
    metrics: Names = Field(max_length=MAX_METRICS)
    failures: Names = Field(max_length=MAX_FAILURES)
    """As the tickets name them. Each gets one bit."""
    out: Annotated[Path, AfterValidator(_model_file)]
    bit: Bit = 0
    """The first of the bits."""
    lead: Duration = 0
    """How long before a ticket starts its bit should rise."""
    seed: int = Field(0, ge=0, lt=2**31)
    force: bool = False

    @classmethod
    def of(cls, **values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(explain(error)[1]) from None

    @property
    def entry_file(self) -> Path:
        return self.out.with_suffix(".detector.yaml")

    def check_out(self) -> None:
        """Find out before the training, not after it, that the result has nowhere to go."""
        if not self.out.parent.is_dir():
            raise InputError("is not a folder. Make it first.", self.out.parent)
        for path in (self.out, self.entry_file):
            if path.exists() and not self.force:
                fix = "Choose another --output, or replace it with --force."
                raise InputError(f"exists, and a node may be using it. {fix}", path)
