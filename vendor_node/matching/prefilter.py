"""Finding the few lines of a block that could match, without splitting the block into lines."""

from collections import Counter
from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation

from vendor_node.matching.patterns import Need, folds_case, needs, strength

Candidate = tuple[int, int, tuple[int, ...]]
"""Where a line starts and ends, and the patterns to try on it, in rising order."""

# Beyond this length a text is rare enough, and it matters more how few patterns share it.
_DISTINCTIVE = 8
_MAX_DFA_BYTES = 10_000  # A larger table misses the cache so often that an NFA is faster.


class Prefilter:
    def __init__(self, patterns: Sequence[str]):
        all_needs = [needs(pattern) for pattern in patterns]
        shared = Counter(need for each in all_needs for need in set(each))

        def merit(need: Need) -> tuple[int, int, int]:
            return min(strength(need), _DISTINCTIVE), -shared[need], strength(need)

        exact: dict[bytes, list[int]] = {}
        folded: dict[bytes, list[int]] = {}
        for index, (pattern, each) in enumerate(zip(patterns, all_needs, strict=True)):
            for text in set(max(each, key=merit, default=())):
                table = folded if folds_case(pattern) else exact
                table.setdefault(text.encode(), []).append(index)
        self.unfiltered = tuple(index for index, each in enumerate(all_needs) if not each)
        """Patterns that hold no fixed text, and so are tried on every line."""
        self._exact = _Texts(exact) if exact else None
        self._folded = _Texts(folded) if folded else None

    def candidates(self, block: bytes) -> list[Candidate]:
        """`block` ends with a newline."""
        found = self._exact.lines_in(block) if self._exact else []
        others = self._folded.lines_in(block.lower()) if self._folded else []
        if self.unfiltered:
            start = 0
            while (end := block.find(b"\n", start)) >= 0:
                others.append((start, end, self.unfiltered))
                start = end + 1
        if not others:
            return found
        merged: dict[int, Candidate] = {}
        for start, end, indexes in found + others:
            merged[start] = (
                start,
                end,
                _union(merged[start][2], indexes) if start in merged else indexes,
            )
        return sorted(merged.values())


class _Texts:
    def __init__(self, patterns_by_text: dict[bytes, list[int]]):
        small = sum(map(len, patterns_by_text)) <= _MAX_DFA_BYTES
        kind = Implementation.DFA if small else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(list(patterns_by_text), implementation=kind)
        self._patterns = [tuple(indexes) for indexes in patterns_by_text.values()]

    def lines_in(self, block: bytes) -> list[Candidate]:
        lines: list[Candidate] = []
        patterns, start, end = self._patterns, 0, -1
        for text, at, _ in self._automaton.find_matches_as_indexes(block, overlapping=True):
            if at > end:
                start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at)
                lines.append((start, end, patterns[text]))
            else:
                lines[-1] = start, end, _union(lines[-1][2], patterns[text])
        return lines


def _union(some: tuple[int, ...], more: tuple[int, ...]) -> tuple[int, ...]:
    return some if some == more else tuple(sorted({*some, *more}))
