"""`all`, `any` and `not` over other detectors at one scope, in three-valued logic."""

from typing import Self

from pydantic import Field, model_validator

from corrobit.config import FieldError
from vendor_node.detectors.base import Detector, Names


class Gate(Detector):
    all_of: Names = Field((), alias="all")
    any_of: Names = Field((), alias="any")
    none_of: Names = Field((), alias="not")

    @model_validator(mode="after")
    def _has_operands(self) -> Self:
        if not self.operands():
            raise FieldError("names no detector. List some under `all`, `any` or `not`.")
        for key in {"devices", "expire"} & self.model_fields_set:
            raise FieldError(
                "has no effect here. Put it on the detectors that this one names.", key
            )
        return self

    def operands(self) -> tuple[str, ...]:
        return (*self.all_of, *self.any_of, *self.none_of)

    def under(self, prefix: str) -> Self:
        clauses = {"all_of": self.all_of, "any_of": self.any_of, "none_of": self.none_of}
        renamed = {key: tuple(prefix + name for name in names) for key, names in clauses.items()}
        return self.model_copy(update=renamed)


def judge(all_of: int, any_of: int, none_of: int, ones: int, zeros: int) -> bool | None:
    """Whether all three clauses hold, given as sets of bits; None if unknown bits decide it."""
    if all_of & zeros or none_of & ones or (any_of and not any_of & ~zeros):
        return False
    if all_of & ~ones or none_of & ~zeros or (any_of and not any_of & ones):
        return None
    return True
