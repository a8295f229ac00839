"""Which of a history's words a typed word may stand for: other endings, slips and abbreviations."""

import bisect
import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

Words = Sequence[str]

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been but by for from had has have i in is it its my of on or our "
        "s that the their there they this to was we were with",
    )
)
_QUALIFIERS = frozenset(
    re.findall(r"\w+", "after all bad before down high low no not off out over since too up very")
)
_ENDINGS = ("", "s", "e", "es", "ed", "ing", "ure")
_SHORT = range(3, 6)
"""The letters in an abbreviation."""
_WITHOUT_VOWELS = str.maketrans("", "", "aeiou")
_MOST_WORDS = 300
_PHRASES_SAMPLED = 50
# Two words that are both in common use are more likely two things than two spellings of one.
_SAME, _DOUBTFUL, _RARER = 0.9, 0.4, 4


def words_in(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def is_filler(word: str) -> bool:
    return word in _FILLER


def is_qualifier(word: str) -> bool:
    """Whether a word says how a thing is, and not which thing."""
    return word in _QUALIFIERS


class Vocabulary:
    """`texts` are the words of each description, and `uses` the cases that have each word."""

    def __init__(self, descriptions: Words, texts: Sequence[Words], uses: Mapping[str, Sized]):
        self._texts, self._uses = texts, uses
        self._acronyms = _in_capitals(" ".join(descriptions))
        # Only words of letters: codes that differ by one character are different codes.
        self._sorted = sorted(filter(str.isalpha, uses))
        self._by_head: dict[tuple[str, int], list[str]] = defaultdict(list)
        self._by_tail: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in self._sorted:
            self._by_head[word[:2], len(word)].append(word)
            self._by_tail[word[-2:], len(word)].append(word)
        # Every text's initials in one string, and where each text starts in it.
        self._initials = " ".join(map(_initials, texts))
        self._starts = list(itertools.accumulate((len(it) + 1 for it in texts), initial=0))
        self._spellings = lru_cache(20_000)(self._find_spellings)
        self._phrase = lru_cache(20_000)(self._find_phrase)

    def read(self, text: str) -> dict[str, dict[str, float]]:
        """For each word of a text, the known words that match it, and how surely."""
        typed = words_in(text)[:_MOST_WORDS]
        shouted = set() if text.isupper() else _in_capitals(text)
        found: dict[str, dict[str, float]] = {}
        for word in typed:
            is_acronym = word in shouted or word not in self._uses
            if is_acronym and (phrase := self._phrase(word)):
                found |= {it: self._spellings(it) | {word: _SAME} for it in phrase}
            elif word not in found:
                found[word] = self._spellings(word)
        for length in _SHORT:
            for at in range(len(typed) - length + 1):
                run = typed[at : at + length]
                if (short := _initials(run)) in self._acronyms and self._may_stand_for(short, run):
                    found |= {it: self._spellings(it) | {short: _SAME} for it in run}
        return {
            word: {it: surely for it, surely in matches.items() if it in self._uses}
            for word, matches in found.items()
            if not is_filler(word)
        }

    def _find_spellings(self, word: str) -> dict[str, float]:
        found = {word: 1.0}
        if word.isalpha() and not is_filler(word):
            for other in itertools.chain(self._slips(word), self._abbreviations(word)):
                rarer, commoner = sorted(len(self._uses.get(it, ())) for it in (word, other))
                found.setdefault(other, _SAME if rarer * _RARER <= commoner else _DOUBTFUL)
            found |= {it: _SAME for it in _inflections(word) if it != word and it in self._uses}
        return found

    def _slips(self, word: str) -> list[str]:
        """A slip spares one end of a word, unless it swaps the middle two of four letters."""
        edits, near = 1 if len(word) < 9 else 2, [word[:1] + word[2:0:-1] + word[3:]]
        for length in range(len(word) - edits, len(word) + edits + 1):
            near += self._by_head.get((word[:2], length), ())
            near += self._by_tail.get((word[-2:], length), ())
        hits = process.extract(word, near, scorer=OSA.distance, score_cutoff=edits, limit=None)
        # Of short words, most are one letter away from another.
        return [it for it, _, _ in hits if max(len(it), len(word)) >= 4 and it in self._uses]

    def _abbreviations(self, word: str) -> Iterator[str]:
        """Words that shorten this one or that it shortens: temp, pwr."""
        if len(word) >= 3:
            yield from self._starting(word)
        if _is_skeleton(word):
            near, least = self._starting(word[0]), len(word)
            hits = process.extract(
                word, near, scorer=LCSseq.similarity, score_cutoff=least, limit=None
            )
            yield from (it for it, _, _ in hits if len(_consonants(it)) < 2 * len(word))
        starts = (word[:end] for end in range(3, min(len(word), 8)))
        yield from filter(self._uses.__contains__, itertools.chain(starts, _skeletons(word)))

    def _starting(self, start: str) -> list[str]:
        words = self._sorted
        return words[bisect.bisect_left(words, start) : bisect.bisect(words, start + "\U0010ffff")]

    def _may_stand_for(self, short: str, run: Words) -> bool:
        if is_filler(run[0]) or is_filler(run[-1]):
            return False
        return self._phrase(short) in ((), tuple(run))

    def _find_phrase(self, short: str) -> tuple[str, ...]:
        """The run of words with these initials, if the history mostly has one."""
        if len(short) not in _SHORT:
            return ()
        initials, starts = self._initials, self._starts
        runs: Counter[tuple[str, ...]] = Counter()
        at = -1
        while runs.total() < _PHRASES_SAMPLED and (at := initials.find(short, at + 1)) >= 0:
            text = bisect.bisect(starts, at) - 1
            runs[tuple(self._texts[text][at - starts[text] :][: len(short)])] += 1
        for run, count in runs.most_common(1):
            if 2 * count >= runs.total() and not is_filler(run[0]) and not is_filler(run[-1]):
                return run
        return ()


def _in_capitals(text: str) -> set[str]:
    return {word.lower() for word in set(re.findall("[A-Z]{3,}", text))}


def _initials(words: Words) -> str:
    return "".join([word[0] for word in words])


def _consonants(word: str) -> str:
    return word.translate(_WITHOUT_VOWELS)


def _is_skeleton(word: str) -> bool:
    return len(word) in _SHORT and word.isascii() and _consonants(word[1:]) == word[1:]


def _skeletons(word: str) -> Iterator[str]:
    """The first letter with most of the consonants."""
    for length in _SHORT:
        if word.isascii() and 2 * length > len(_consonants(word)):
            for rest in itertools.combinations(_consonants(word[1:]), length - 1):
                yield word[0] + "".join(rest)


def _inflections(word: str) -> Iterator[str]:
    for stem in {word.removesuffix(ending) for ending in _ENDINGS}:
        if len(stem) >= 3:
            # The last letter may be doubled before an ending: flap, flapping.
            for base in (stem, stem + stem[-1], stem[:-1] if stem[-1] == stem[-2] else stem):
                yield from (base + ending for ending in _ENDINGS)
