"""A vendor's share of the signatures, as the file that it hands to the operator.

The model has no room for text, so nothing but failure ids and bit numbers can be in one.
"""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from corrobit.bits import MAX_VENDOR_BITS
from corrobit.config import AnyCase, Document, FieldError, Model, OneOrMore

FORMAT = 1


def present_alone(written: Any) -> Any:
    """A fragment that rules nothing out may be written as just its list."""
    return written if isinstance(written, dict | Model) else {"present": written}


def _is_known(version: int) -> int:
    if version != FORMAT:
        raise ValueError(f"is {version}, but this version reads {FORMAT}. Upgrade Corrobit.")
    return version


Numbers = Annotated[tuple[Annotated[int, Field(ge=0, lt=MAX_VENDOR_BITS)], ...], OneOrMore]
FailureId = Annotated[int, Field(ge=1)]


class Fragment(Model):
    present: Numbers = ()
    """The bits that the failure sets, in the order in which they come."""
    absent: Numbers = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := set(self.present) & set(self.absent):
            raise FieldError(f"bit {min(both)} is both present and absent. Keep it in one list.")
        return self


class Fragments(Model):
    format: Annotated[int, AfterValidator(_is_known)]
    vendor: Annotated[str, AnyCase]
    failures: dict[FailureId, Annotated[Fragment, BeforeValidator(present_alone)]]

    @classmethod
    def read(cls, path: Path) -> tuple[Self, Document]:
        document = Document.read(path)
        if not isinstance(document.data, dict) or "detectors" in document.data:
            fix = "Ask the vendor for what `corrobit-node fragments` prints."
            raise document.error([], f"is no file of fragments. {fix}")
        return document.validate(cls), document
