"""A detector's regular expression: compiled by RE2, and the text that any match must hold."""

import difflib
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, Any

import re2
from pydantic import AfterValidator

MIN_LITERAL = 3
GROUPS = ("device", "component", "instance")

Need = tuple[str, ...]
"""Texts of which every match holds at least one."""

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 1 << 20
UNANCHORED = re2._re2.RE2.Anchor.UNANCHORED
ANCHORED = re2._re2.RE2.Anchor.ANCHOR_START

# RFC 3164 counts the program's tag as message and RFC 5424 as header, so `^` fits either place.
_START = re.compile(r"^(\(\?[a-zA-Z]+\))?\^")
_OPTIONAL_TAG = r"\1^(?:[^\\s:]+ ?: +)?"
_FLAGS = re.compile(r"\(\?[a-zA-Z-]*\)")
_FOLDS_CASE = re.compile(r"\(\?[a-zA-Z]*i")
_TOKEN = re.compile(
    r"(?P<text>(?:[^\\.^$*+?{\[()|]++|\\[^0-9A-Za-z])+)"
    r"|(?P<repeat>(?:[*+?]|\{\d+(?:,\d*)?\})\??)"
    r"|(?P<flags>\(\?[a-zA-Z-]*\))"
    r"|(?P<open>\((?:\?P?<\w+>|\?[a-zA-Z-]*:)?)|(?P<close>\))|(?P<bar>\|)"
    r"|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\\d{1,3}|\\.|.",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


@cache
def compiled(pattern: str) -> Any:
    """RE2's own object: the wrapper that imitates `re` takes three times as long as the match."""
    return re2._re2.RE2(_START.sub(_OPTIONAL_TAG, pattern).encode(), _OPTIONS)


@cache
def split(pattern: str) -> tuple[str, str]:
    """The plain text that every match starts with, and a pattern for what follows it.

    Finding that text and matching from its end is several times faster than a search by RE2.
    """
    tokens = _TOKEN.finditer(pattern)
    head = next(tokens, None)
    if head is None or head.lastgroup != "text":
        return "", pattern
    rest, depth = pattern[head.end() :], 0
    for token in tokens:
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "bar" and not depth:
            return "", pattern
    if (
        rest.startswith(("*", "+", "?", "{"))
        or "\\Q" in rest
        or _START.match(rest)
        or _FLAGS.match(rest)
    ):
        return "", pattern
    return _unescaped(head[0]), rest


def groups(pattern: str) -> dict[bytes, int]:
    return dict(compiled(split(pattern)[1]).NamedCapturingGroups())


def _checked(pattern: str) -> str:
    if not pattern.strip():
        raise ValueError("is empty, so it would match every line. Write the text to look for.")
    if not compiled(split(pattern)[1]).ok():
        cause = compiled(pattern).error().decode(errors="replace")
        fix = "Patterns are RE2: no look-around or back-references. Put \\ before a plain ( or [."
        raise ValueError(f"is not a valid pattern: {cause}. {fix}")
    opened = [token[0].replace("P<", "<") for token in _TOKEN.finditer(pattern)]
    for name in map(bytes.decode, groups(pattern)):
        # RE2 allows this, and then reports only the first, which may have taken no part.
        if name in GROUPS and opened.count(f"(?<{name}>") > 1:
            fix = f"Write it once, as in (?:LOS|LOF) (?P<{name}>\\S+), or join two detectors."
            raise ValueError(f'captures "{name}" twice. {fix}')
        if name not in GROUPS and (like := difflib.get_close_matches(name.lower(), GROUPS, 1, 0.8)):
            raise ValueError(f'captures "{name}", which means nothing. Did you mean "{like[0]}"?')
    return pattern


def lopsided(patterns: Sequence[str]) -> str | None:
    """A group that some patterns capture and others do not, so that their lines never meet."""
    for name in ("component", "instance"):
        if len({name.encode() in groups(pattern) for pattern in patterns}) > 1:
            return name
    return None


Pattern = Annotated[str, AfterValidator(_checked)]


def folds_case(pattern: str) -> bool:
    return _FOLDS_CASE.search(pattern) is not None


def needs(pattern: str) -> list[Need]:
    """What a line must hold to match. Leaving a need out is always safe; inventing one is not."""
    if "\\Q" in pattern:
        return []
    found = _group(_TOKEN.finditer(pattern))
    if folds_case(pattern):
        found = [tuple(map(str.lower, need)) for need in found if "".join(need).isascii()]
    # U+FFFD stands for a byte that is not UTF-8, so the raw line does not hold it.
    return [
        need for need in found if strength(need) >= MIN_LITERAL and "\ufffd" not in "".join(need)
    ]


def strength(need: Need) -> int:
    return min(map(len, need))


def _group(tokens: Iterator[re.Match[str]]) -> list[Need]:
    """The needs of the tokens up to the bracket that closes the present group."""
    branches: list[list[Need]] = [[]]
    latest, latest_is_text = 0, False  # Where the needs of the last atom begin.
    for token in tokens:
        kind, branch = token.lastgroup, branches[-1]
        if kind == "close":
            break
        if kind == "flags":
            continue
        if kind == "repeat":
            if token[0][0] != "+":
                branch[latest:] = [(branch[-1][0][:-1],)] if latest_is_text else []
            continue
        latest, latest_is_text = len(branch), kind == "text"
        if kind == "text":
            branch.append((_unescaped(token[0]),))
        elif kind == "open":
            branch += _group(tokens)
        elif kind == "bar":
            branches.append([])
    if len(branches) == 1:
        return branches[0]
    if not all(branches):
        return []
    return [tuple(text for branch in branches for text in max(branch, key=strength))]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[1], text) if "\\" in text else text
