"""`corrobit-node record`."""

from typing import Annotated

import typer

from corrobit.cli import JsonFlag, print_json, printable
from corrobit.errors import InputError
from vendor_node.commands.advise import HistoryOption, Subject


def record(
    step: Annotated[
        list[str],
        typer.Option(
            "--step",
            metavar="STEP",
            help='What was done, in order: "STEP; TECHNIQUE; EQUIPMENT". May be repeated.',
        ),
    ],
    subject: Subject = None,
    history: HistoryOption = None,
    case: Annotated[
        str, typer.Option(metavar="ID", help="The case's id. By default, the next number.")
    ] = "",
    failure: Annotated[
        str | None, typer.Option(metavar="ID", help="The failure's id, as in `decode`.")
    ] = None,
    date: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it was closed. By default, now.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a closed case to the history, for `advise` to draw on."""
    import time
    from datetime import UTC

    from corrobit.times import format_time, parse_time
    from vendor_node.advice import asking, recording
    from vendor_node.advice.cases import Case, Step
    from vendor_node.advice.history import plain

    path, question = asking.understand(subject or [], history)
    if not question:
        raise InputError("no fault is given. Describe it, or give NODE.yaml and an incident's id.")
    description = ": ".join(filter(None, [question.description, question.evidence]))
    closed = format_time(round(parse_time(date, UTC) if date else time.time()))
    new = Case(plain(case), description, tuple(map(Step.parse, step)), failure or question.failure)
    given = [name for name, value in (("failure", failure), ("date", date)) if value]
    kept = recording.record(path, new, closed, insist=given)
    if as_json:
        return print_json({"case": kept.id, "steps": [it._asdict() for it in kept.plan]})
    return print(printable(f"Recorded case {kept.id} in {path}."))
