"""Reading a history: a CSV with a row for each step of each past case."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC
from functools import cache, lru_cache
from pathlib import Path

from corrobit.dates import Times
from corrobit.errors import InputError
from corrobit.tables import MAX_BYTES, Table, inert, looks_like_comment
from corrobit.text import read_text
from vendor_node.advice.cases import MAX_DESCRIPTION, MAX_STEPS, Case, Step

COLUMNS = ("case", "description", *Step._fields)
_SYNONYMS = {
    **dict.fromkeys(["case_id", "case_number", "ticket", "ticket_id"], "case"),
    **dict.fromkeys(["fault_description", "failure_description"], "description"),
    **dict.fromkeys(["closed", "date_closed", "time"], "date"),
    "step_type": "step",
    "failure_id": "failure",
}
_NUMBER = re.compile(r"\d{1,15}([.,]\d+)?([eE]\+\d\d?)?")
_BLANKS = {"-", "na", "n/a", "null", "none", "nan"}


@dataclass(slots=True)
class _Draft:
    line: int
    descriptions: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    failure: str = ""
    date: str = ""


def read_history(path: Path) -> list[Case]:
    """The cases that have steps, oldest first."""
    return cases_in(table_of(read_text(path, MAX_BYTES), path))


def table_of(text: str, path: Path) -> Table:
    return Table.parse(text, path, COLUMNS, _SYNONYMS)


def cases_in(table: Table) -> list[Case]:
    drafts = {name: draft for name, draft in _drafts(table).items() if draft.steps}
    times = _times(drafts.values(), table.path)
    cases = [_case(name, draft, table.path) for name, draft in drafts.items()]
    return [cases[at] for at in sorted(range(len(cases)), key=times.__getitem__)]


def guarded(cell: str) -> str:
    """A cell that passes neither for a formula in a spreadsheet nor for a comment here."""
    return f"'{cell}" if _needs_guard(cell) else cell


def plain(cell: str) -> str:
    """A cell's text on one line, without its guard."""
    return " ".join((cell[1:] if cell[:1] == "'" and _needs_guard(cell) else cell).split())


def folded(name: str) -> str:
    """The same for all the ways in which one name is typed."""
    return unicodedata.normalize("NFKC", plain(name)).casefold().rstrip(".")


def _needs_guard(cell: str) -> bool:
    """Also where a cell looks guarded already, so that reading it takes nothing away."""
    bare = cell.lstrip("'")
    return looks_like_comment(bare) or inert(bare) != bare


def _drafts(table: Table) -> dict[str, _Draft]:
    drafts: dict[str, _Draft] = {}
    spellings: dict[tuple[int, str], str] = {}

    @cache
    def step_of(*cells: str) -> Step:
        """Each name is spelled as it first was."""
        names = ["" if cell.lower() in _BLANKS else plain(cell) for cell in cells]
        return Step(*(spellings.setdefault((at, folded(it)), it) for at, it in enumerate(names)))

    name = written = description = ""
    draft = None
    for line, row in table:
        if row["description"] != written:
            description = plain(written := row["description"])
        # A merged cell is saved in its first row only.
        if row["case"] and row["case"] != name:
            name = row["case"]
            draft = drafts.setdefault(plain(name), _Draft(line))
            if description and draft.descriptions and description not in draft.descriptions:
                cause = f'case "{name}" has another description at line {draft.line}.'
                raise InputError(f"{cause} Give each case its own id.", table.path, line)
        elif draft is None or (not row["case"] and description not in ("", *draft.descriptions)):
            raise InputError("has no case. Give it an id.", table.path, line)
        step = step_of(row["step"], row["technique"], row["equipment"])
        if step.step or step.technique:
            draft.steps.append(step)
        if description and description not in draft.descriptions:
            draft.descriptions.append(description)
        if len(draft.steps) > MAX_STEPS or len(draft.descriptions) > MAX_STEPS:
            message = f'case "{name}" has more than {MAX_STEPS} steps. Split it.'
            raise InputError(message, table.path, line)
        draft.failure = draft.failure or _failure_id(row.get("failure", ""))
        draft.date = draft.date or row.get("date", "")
    return drafts


def _case(name: str, draft: _Draft, path: Path) -> Case:
    description, failure = " ".join(draft.descriptions), draft.failure
    if not description and not failure:
        raise InputError(f'case "{name}" has no description. Add one.', path, draft.line)
    if len(description) > MAX_DESCRIPTION:
        cause = f'case "{name}" has a description of more than {MAX_DESCRIPTION:,} characters.'
        raise InputError(f"{cause} Shorten it.", path, draft.line)
    return Case(name, description, tuple(draft.steps), failure)


@lru_cache(1000)
def _failure_id(cell: str) -> str:
    """Spreadsheets write 3 as 3.0."""
    if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return "" if cell.lower() in _BLANKS else plain(cell)


def _times(drafts: Iterable[_Draft], path: Path) -> list[float]:
    """A case with no date goes with the one above it."""
    dated = [(draft.date, draft.line) for draft in drafts]
    reader, times, time = Times(UTC), [], 0.0
    reader.learn({date for date, _ in dated})
    read = cache(reader.read)
    for date, line in dated:
        try:
            time = read(date) if date and date.lower() not in _BLANKS else time
        except InputError as error:
            raise InputError(str(error), path, line) from None
        times.append(time)
    return times
