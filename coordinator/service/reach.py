"""The scopes that a confined node may speak and hear of."""

import fnmatch
import re
from collections.abc import Collection

_MAX_REMEMBERED = 100_000
_MAX_REMEMBERED_LENGTH = 256


class Reach:
    def __init__(self, patterns: tuple[str, ...]):
        """Ids, and globs with `*` or `?`."""
        self.patterns = patterns
        self._inside = {it for it in patterns if not is_glob(it)}
        # A bracket may be part of an id.
        globs = [fnmatch.translate(it.replace("[", "[[]")) for it in patterns if is_glob(it)]
        self._globs = re.compile("|".join(globs) or "(?!)")

    def outside(self, scopes: Collection[str]) -> set[str]:
        outside = set()
        for scope in set(scopes) - self._inside:
            if not self._globs.match(scope):
                outside.add(scope)
            elif len(self._inside) < _MAX_REMEMBERED and len(scope) <= _MAX_REMEMBERED_LENGTH:
                self._inside.add(scope)
        return outside


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern
