"""`corrobit-node questions` and `answer`."""

from typing import Annotated, Any

import typer

from corrobit.cli import JsonFlag, print_json, print_table, printable
from corrobit.errors import InputError
from vendor_node.commands.options import NodeFile

_REPLIES = {
    "broken": "broken",
    "yes": "broken",
    "healthy": "healthy",
    "no": "healthy",
    "unsure": "unsure",
}


def questions(
    node_file: NodeFile,
    answered: Annotated[bool, typer.Option("--all", help="Also the answered ones.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what a running node's learned detectors ask: was this component broken then?"""
    from vendor_node.live import control

    found = control.ask(control.state_of(node_file), "questions", answered=answered)
    if as_json:
        for question in found:
            print_json(question)
    elif found:
        columns = ["question", "time", "device", "component", "chance", "why", "answer"]
        print_table([*columns, "readings", "triggers"], map(_row, found))
    else:
        print("No question has been asked." if answered else "No question is open.")


def answer(
    node_file: NodeFile,
    question: Annotated[str, typer.Argument(help="As `questions` names it.")],
    reply: Annotated[str, typer.Argument(help="broken, healthy or unsure.")],
    as_json: JsonFlag = False,
) -> None:
    """Say how a component was at the time of a question. Answer again to correct it."""
    from corrobit.config import keyword
    from vendor_node.live import control

    if not (meant := _REPLIES.get(keyword(reply))):
        raise InputError(f'"{reply}" is no answer. Say broken, healthy or unsure.')
    before = control.ask(control.state_of(node_file), "answer", question=question, reply=meant)
    if as_json:
        return print_json(before | {"answer": meant})
    subject = f"{before['device']} {before['component']}".strip()
    instead = f", in place of {before['answer']}" if before["answer"] not in (None, meant) else ""
    return print(printable(f"Recorded {meant} for {subject} at {before['time']}{instead}."))


def _row(it: dict[str, Any]) -> list[object]:
    return [
        *(it[name] or None for name in ("question", "time", "device", "component")),
        f"{it['chance']:.0%}",
        it["reason"],
        it["answer"],
        " ".join(f"{metric}={value:g}" for metric, value in it["readings"].items()),
        " ".join(it["triggers"]) or None,
    ]
