"""`corrobit fragments`."""

from pathlib import Path
from typing import Annotated

import typer

from coordinator.commands import revising
from coordinator.commands.options import HERE, FederationOption
from corrobit.cli import ForceFlag, JsonFlag, print_json


def fragments(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="One from each vendor. New bits join in this order."
        ),
    ],
    path: FederationOption = HERE,
    output: revising.Output = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Review the vendors' fragments, and merge them into a copy of the federation."""
    from dataclasses import asdict

    from coordinator.federation.editing import Editor
    from coordinator.learning.fragments import merge, read
    from coordinator.learning.revision import apply

    editor = Editor(path)
    before = editor.federation()
    revising.check_output(output, editor.path, force)
    revisions = merge(before, read(before, files))
    apply(revisions, editor)
    lines = revising.review(before, editor.federation(), revisions)
    if output:
        revising.save(editor, output)
    if as_json:
        print_json({"signatures": list(map(asdict, revisions)), "file": output and str(output)})
        return
    if not revisions:
        lines.append("The federation agrees with these fragments already.")
    print(*lines, *([revising.next_step(output)] if revisions or output else []), sep="\n")
