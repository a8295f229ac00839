"""`corrobit classify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from coordinator.commands.options import HERE, FederationOption
from corrobit.cli import JsonFlag, print_json, print_table, printable
from corrobit.errors import InputError

_AT_ONCE = 10_000
_COLUMNS = ["failure", "match", "confidence", "seen", "missing", "unknown", "unexplained"]


def classify(
    bits: Annotated[
        list[str] | None,
        typer.Argument(help="The bits at 1 (optical.0 router.1), or every bit (10?0)."),
    ] = None,
    path: FederationOption = HERE,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Vectors, one a row, in place of BITS.")
    ] = None,
    unknown: Annotated[
        list[str] | None, typer.Option(metavar="BIT|VENDOR", help="Is unknown. May be repeated.")
    ] = None,
    kind: Annotated[str | None, typer.Option(help="Name only failures of this kind.")] = None,
    scope: Annotated[str | None, typer.Option(help="Name only failures of its kind.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Name the failures in one vector or a CSV of them, with the evidence. Needs no coordinator."""
    from coordinator.classifier import vectors
    from coordinator.classifier.namer import Namer, models_of
    from coordinator.classifier.progress import bars
    from coordinator.classifier.verdict import judge_all
    from coordinator.federation import Federation

    if bool(bits) == bool(csv) or (csv and unknown):
        raise InputError("give either bits, like `corrobit classify optical.0`, or --csv FILE.")
    federation = Federation.load(path)
    layout, kind = federation.layout, vectors.kind_of(federation, kind, scope)
    if csv:
        given = vectors.read(csv, federation, kind)
    else:
        given = [vectors.from_words(layout, bits or (), unknown or ())._replace(kind=kind)]

    answers = []
    with bars() as progress:
        namer = Namer.for_federation(federation, models_of(federation), progress=progress)
        for at in range(0, len(given), _AT_ONCE):
            part = given[at : at + _AT_ONCE]
            for vector, verdict in zip(part, judge_all(namer, part), strict=True):
                answers.append((vector.label, verdict.describe(layout)))
            if len(given) > _AT_ONCE:
                progress("classifying", len(answers), len(given))

    if as_json:
        for label, answer in answers:
            print_json({"id": label} | answer if csv else answer)
    elif csv:
        print_table(["id", *_COLUMNS], [[id, *row] for id, it in answers for row in _rows(it)])
    else:
        print_table(_COLUMNS, _rows(answer := answers[0][1]))
        if near := answer["runner_up"]:
            lacks = " ".join(near["missing"] + near["unknown"])
            reason = f"which lacks {lacks}" if lacks else "whose bits are all 1"
            print(f"\nrunner-up: {printable(near['failure'])}, {reason}")


def _rows(answer: dict[str, Any]) -> Iterator[list[str | None]]:
    unexplained = " ".join(answer["unexplained"]) or None
    for named in answer["failures"]:
        evidence = [" ".join(named[key]) or None for key in ("seen", "missing", "unknown")]
        yield [
            named["failure"],
            named["match"],
            f"{named['confidence']:.3f}",
            *evidence,
            unexplained,
        ]
    if not answer["failures"]:
        yield ["no known failure", *[None] * 5, unexplained]
