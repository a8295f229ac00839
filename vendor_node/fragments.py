"""The `fragments` section of the node file, and the bare numbers that are made from it."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator, ValidationError

from corrobit.config import FieldError, Model, OneOrMore, explain
from corrobit.fragments import FailureId, Fragment, present_alone
from corrobit.text import suggest

Named = Annotated[tuple[str | int, ...], OneOrMore]


class FragmentEntry(Model):
    """Detectors by name, or bits by number."""

    present: Named = ()
    absent: Named = ()


FragmentEntries = dict[FailureId, Annotated[FragmentEntry, BeforeValidator(present_alone)]]


def resolve(entries: Mapping[int, FragmentEntry], bits: Mapping[int, str]) -> dict[int, Fragment]:
    """`bits` gives the detector behind each bit that leaves."""
    fragments = {}
    for id, entry in sorted(entries.items()):
        present, absent = (
            tuple(dict.fromkeys(_number(str(name), bits, id) for name in names))
            for names in (entry.present, entry.absent)
        )
        try:
            fragments[id] = Fragment(present=present, absent=absent)
        except ValidationError as error:
            raise FieldError(explain(error)[1], "fragments", id) from None
    return fragments


def _number(name: str, bits: Mapping[int, str], id: int) -> int:
    found = [bit for bit, detector in bits.items() if detector == name]
    if not found and name.isdecimal() and int(name) in bits:
        return int(name)
    if len(found) == 1:
        return found[0]
    if found:
        message = f'"{name}" has the bits {found[0]} to {found[-1]}. Write one of those numbers.'
    else:
        message = f'"{name}" is no detector with a bit. {suggest(name, bits.values())}'
    raise FieldError(message, "fragments", id)
