"""What crosses between a node and the coordinator, as plain values.

A set of bits is an `int`: bit n is `1 << n`. A time is seconds since the Unix epoch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Final, NamedTuple

MAX_VENDOR_BITS = 4096
NO_KNOWN_FAILURE = 0
BYTE_ORDER: Final = "little"


class Value(IntEnum):
    """The state of a bit, numbered as on the wire."""

    UNKNOWN = 0
    ZERO = 1
    ONE = 2


class Change(NamedTuple):
    """Some of one vendor's bits took a value at a scope. A 1 that is said again is a renewal."""

    scope: str
    bits: int
    value: Value
    time: float


@dataclass(frozen=True, slots=True)
class Result:
    """What one vendor is told about an incident. `failure` is the one-hot's position."""

    cursor: int
    incident: str
    scope: str
    failure: int
    rank: int
    resolved: bool


def mask_of(numbers: Iterable[int]) -> int:
    """The set that holds these bit numbers."""
    mask = 0
    for number in numbers:
        mask |= 1 << number
    return mask


def numbers_in(mask: int) -> list[int]:
    """The bit numbers in a set, lowest first."""
    numbers = []
    while mask:
        lowest = mask & -mask
        numbers.append(lowest.bit_length() - 1)
        mask ^= lowest
    return numbers


def pack(mask: int) -> bytes:
    return mask.to_bytes((mask.bit_length() + 7) // 8, BYTE_ORDER)


def unpack(packed: bytes) -> int:
    return int.from_bytes(packed, BYTE_ORDER)
