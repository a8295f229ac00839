"""What `advise` and `record` are told on the command line, as a history and a question."""

import re
from collections.abc import Sequence
from pathlib import Path

from corrobit.errors import InputError
from corrobit.text import suggest
from vendor_node.advice.cases import MAX_DESCRIPTION, Case, Question, Step
from vendor_node.advice.history import folded, plain

_INCIDENT = re.compile(r"[0-9a-f]{4,}")


def understand(words: Sequence[str], history: Path | None) -> tuple[Path, Question | None]:
    """`words` are an optional node file, then an optional description or incident id."""
    has_node = bool(words) and bool(re.search(r"\.ya?ml$", words[0], re.IGNORECASE))
    # A description may end in a file's name too.
    has_node = has_node and (not history or Path(words[0]).exists())
    text = plain(" ".join(words[has_node:]))
    if len(text) > MAX_DESCRIPTION:
        raise InputError(f"the description is over {MAX_DESCRIPTION:,} characters. Shorten it.")
    question = Question(text) if text else None
    if has_node:
        from vendor_node.settings import NodeSettings

        settings = NodeSettings.load(words[0])
        if not (history := history or settings.history):
            raise InputError("history: is missing. Add it, or give --history FILE.", settings.path)
        if _INCIDENT.fullmatch(text):
            question = _about(text, settings.state)
    elif _INCIDENT.fullmatch(text) and len(text) == 16:
        raise InputError(f"only a node knows an incident. Put its file first: NODE.yaml {text}")
    if not history:
        raise InputError("no history is given. Give --history FILE, or the node's file first.")
    return history, question


def known_step(text: str, cases: Sequence[Case]) -> Step:
    """The step that was meant: a whole triplet, its first two parts, or words of the technique."""
    steps = {step.activity: step for case in cases for step in case.plan}.values()
    cells = [folded(cell) for cell in text.split(";", 2)]
    meant = [it for it in steps if [*map(folded, it.activity)] == cells[:2]]
    for part in ("technique", "step"):
        meant = meant or [it for it in steps if [folded(getattr(it, part))] == cells]
    meant = meant or [it for it in steps if f" {folded(text)} " in f" {folded(it.technique)} "]
    names = ["; ".join(it.activity) for it in meant or steps]
    if meant[1:]:
        raise InputError(f'"{text}" may be any of: {", ".join(names[:8])}. Give one of these.')
    if meant:
        return meant[0]
    hint = suggest(text, names if cells[1:] else sorted({it.technique for it in steps}))
    raise InputError(f'no past case has the step "{text}". Leave it out, or correct it. {hint}')


def _about(incident: str, state: Path) -> Question:
    from vendor_node.live.notices import Book
    from vendor_node.live.state import State

    with State.read(state) as saved:
        entries = Book(saved).entries(incident)
    evidence = [item for entry in entries for item in entry.evidence]
    return entries[-1]._replace(evidence=evidence).question()
