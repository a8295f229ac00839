"""`corrobit-node test`."""

from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, print_json, printable


def test(
    file: Annotated[Path, typer.Argument(metavar="NODE.yaml", help="A node file, or a pack.")],
    pack: Annotated[bool, typer.Option("--pack", help="It is a pack's name or file.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if a detector has no samples.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Play the samples beside each detector, and list the detectors that have none."""
    from vendor_node.offline import samples
    from vendor_node.settings import NodeSettings

    settings = NodeSettings.of_pack(str(file)) if pack else NodeSettings.load(file)
    untested = [name for name, detector in settings.detectors.items() if not detector.tests]
    faults = {
        name: [str(fault) for fault in samples.failures(settings, name)]
        for name, detector in settings.detectors.items()
        if detector.tests
    }
    passed = [name for name, found in faults.items() if not found]
    failed = {name: found for name, found in faults.items() if found}
    if as_json:
        print_json({"passed": passed, "failed": failed, "untested": untested})
    else:
        for found in failed.values():
            print(*map(printable, found), sep="\n")
        if untested:
            print(printable(f"No samples: {', '.join(untested)}."))
        print(f"Detectors: {len(passed)} passed, {len(failed)} failed, {len(untested)} untested.")
    if failed or (strict and untested):
        raise typer.Exit(1)
