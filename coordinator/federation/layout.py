"""Where each vendor's bits stand in the joined vector."""

import itertools
from collections.abc import Iterable, Mapping

from corrobit.bits import mask_of, numbers_in
from corrobit.errors import InputError
from corrobit.text import suggest


class Layout:
    """Vendors side by side, in the file's order.

    Positions shift when a vendor is widened, so they live in memory only. Whatever is stored or
    shown uses names such as `optical.3`.
    """

    def __init__(self, widths: Mapping[str, int]):
        self.widths = dict(widths)
        self.offsets = dict(zip(widths, itertools.accumulate([0, *widths.values()]), strict=False))
        self.masks = {
            vendor: ((1 << width) - 1) << self.offsets[vendor] for vendor, width in widths.items()
        }
        self.bits = [f"{vendor}.{n}" for vendor, width in widths.items() for n in range(width)]
        self.positions = {name: position for position, name in enumerate(self.bits)}

    def position(self, name: str) -> int:
        """The place of a bit that a person named."""
        vendor, _, number = name.strip().lower().rpartition(".")
        if not vendor or not number.isdecimal():
            raise InputError(f'"{name}" is not a bit. Write it like {self.bits[0]}.')
        if vendor not in self.widths:
            raise InputError(f'"{name}" names no vendor. {suggest(vendor, self.widths)}')
        if int(number) >= (width := self.widths[vendor]):
            raise InputError(
                f"{name} is out of range: {vendor} has {width} bits (0-{width - 1}). "
                "Pick one of them or widen the vendor."
            )
        return self.offsets[vendor] + int(number)

    def mask(self, names: Iterable[str]) -> int:
        """The set of those stored names that this layout still has."""
        return mask_of(self.positions[name] for name in names if name in self.positions)

    def names(self, mask: int) -> list[str]:
        return [self.bits[position] for position in numbers_in(mask)]

    def vendors(self, mask: int) -> list[str]:
        """The vendors that own any of these bits."""
        return [vendor for vendor, owned in self.masks.items() if owned & mask]
