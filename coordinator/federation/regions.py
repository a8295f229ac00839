"""The `region` column of the scopes: which region judges each, and which others must see it."""

import functools

from coordinator.federation.scopes import Scope, Scopes
from corrobit.config import keyword

MAX_REGIONS = 60
"""A set of regions is one integer in the journal, and each takes a connection to the database."""
DEFAULT = "default"


class Regions:
    """A region keeps the bits of its own scopes, and of every scope that those depend on.

    So it finds each cause of its symptoms by itself, whatever becomes of the cause's region.
    """

    def __init__(self, scopes: Scopes):
        self._scopes = scopes
        written = {cell for it in scopes.values() if (cell := _cell(it))}
        self._names = {cell: keyword(cell) or DEFAULT for cell in written} | {"": DEFAULT}
        self.members: dict[str, list[str]] = {}
        """The scopes of each region. Empty unless some scope names one."""
        for scope in scopes if written else ():
            self.members.setdefault(self.of(scope), []).append(scope)
        self.bits = {name: 1 << number for number, name in enumerate(sorted(self.members))}

    def of(self, scope: str) -> str:
        return self._names[_cell(self._scopes[scope])]

    def kept_by(self, region: str) -> list[str]:
        return self._scopes.upstream(*self.members[region])

    @functools.cached_property
    def keepers(self) -> dict[str, int]:
        """For each scope, the `bits` of the regions that keep it."""
        keepers = dict.fromkeys(self._scopes, 0)
        for region, bit in self.bits.items():
            for scope in self.kept_by(region):
                keepers[scope] |= bit
        return keepers


def _cell(scope: Scope) -> str:
    """It stays among the operator's own columns, so that a pager can route by it."""
    return dict(scope.extra).get("region", "") if scope.extra else ""
