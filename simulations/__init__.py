"""Examples, replay, the paper's experiments and benchmarks. Scripts start from `Federation`."""

from typing import TYPE_CHECKING

from corrobit import lazy

if TYPE_CHECKING:
    from coordinator.federation import Scope
    from simulations.script import Decoded, Federation, Vendor

__all__ = ["Decoded", "Federation", "Scope", "Vendor"]
__getattr__ = lazy.exports(__name__, dict.fromkeys(__all__, "script"))
