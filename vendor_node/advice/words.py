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
_ENDINGS = ("", "s", "e", "es", "ed", "ing", "ure")
_ACRONYM_LETTERS = range(3, 6)
_PHRASES_SAMPLED = 50
# Two words that are both in common use are more likely two things than two spellings of one.
_SAME, _DOUBTFUL, _RARER = 0.9, 0.4, 4


def words_in(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def is_filler(word: str) -> bool:
    return word in _FILLER


class Vocabulary:
    """`uses` has, for each word of the `texts`, something as long as the word is common."""

    def __init__(self, texts: Sequence[Words], uses: Mapping[str, Sized]):
        self._texts, self._uses = texts, uses
        self._by_length: dict[int, list[str]] = defaultdict(list)
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        self._skeletons: dict[str, list[str]] = defaultdict(list)
        # Codes that differ by one character are different codes.
        for word in filter(str.isalpha, uses):
            self._by_length[len(word)].append(word)
            self._by_initial[word[0]].append(word)
            if _is_skeleton(word):
                self._skeletons[word[0]].append(word)
        # Every text's initials in one string, and where each text starts in it.
        self._initials = " ".join(map(_initials, texts))
        self._starts = list(itertools.accumulate((len(it) + 1 for it in texts), initial=0))
        self._spellings = lru_cache(20_000)(self._find_spellings)
        self._phrase = lru_cache(20_000)(self._find_phrase)

    def read(self, text: str) -> dict[str, dict[str, float]]:
        """For each word of a text, the known words that match it, and how surely."""
        typed = words_in(text)
        shouted = set() if text.isupper() else {it.lower() for it in re.findall("[A-Z]+", text)}
        found: dict[str, dict[str, float]] = {}
        for word in typed:
            is_acronym = word in shouted or word not in self._uses
            if is_acronym and (phrase := self._phrase(word)):
                found |= {it: self._spellings(it) | {word: _SAME} for it in phrase}
            elif word not in found:
                found[word] = self._spellings(word)
        for length in _ACRONYM_LETTERS:
            for at in range(len(typed) - length + 1):
                run = typed[at : at + length]
                if (short := _initials(run)) in self._uses and self._may_stand_for(short, run):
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

    def _slips(self, word: str) -> Iterator[str]:
        edits = 1 if len(word) < 9 else 2
        for length in range(len(word) - edits, len(word) + edits + 1):
            # Of short words, most are one letter away from another.
            if max(length, len(word)) >= 4:
                near = self._by_length.get(length, ())
                hits = process.extract_iter(word, near, scorer=OSA.distance, score_cutoff=edits)
                yield from (other for other, _, _ in hits)

    def _abbreviations(self, word: str) -> Iterator[str]:
        """Words that shorten this one or that it shortens: temp, pwr."""
        if len(word) >= 3:
            near = self._by_initial.get(word[0], ())
            hits = process.extract_iter(
                word, near, scorer=LCSseq.similarity, score_cutoff=len(word)
            )
            yield from (it for it, _, _ in hits if it.startswith(word) or _is_cut(word, it))
        yield from (word[:end] for end in range(3, min(len(word), 8)) if word[:end] in self._uses)
        yield from (it for it in self._skeletons.get(word[0], ()) if _is_cut(it, word))

    def _may_stand_for(self, short: str, run: Words) -> bool:
        if is_filler(run[0]) or is_filler(run[-1]):
            return False
        return self._phrase(short) in ((), tuple(run))

    def _find_phrase(self, short: str) -> tuple[str, ...]:
        """The run of words with these initials, if the history mostly has one."""
        if len(short) not in _ACRONYM_LETTERS:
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


def _initials(words: Words) -> str:
    return "".join([word[0] for word in words])


def _is_skeleton(word: str) -> bool:
    return 3 <= len(word) <= 5 and word.isascii() and set(word[1:]).isdisjoint("aeiou")


def _is_cut(short: str, word: str) -> bool:
    """Whether `short` is most of the consonants of `word`."""
    if LCSseq.similarity(short, word) < len(short) or not _is_skeleton(short):
        return False
    return 2 * len(short) > sum(letter not in "aeiou" for letter in word)


def _inflections(word: str) -> Iterator[str]:
    for stem in {word.removesuffix(ending) for ending in _ENDINGS}:
        if len(stem) >= 3:
            # The last letter may be doubled before an ending: flap, flapping.
            for base in (stem, stem + stem[-1], stem[:-1] if stem[-1] == stem[-2] else stem):
                yield from (base + ending for ending in _ENDINGS)
