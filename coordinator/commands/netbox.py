"""`corrobit netbox`."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import ForceFlag, JsonFlag, print_made
from corrobit.errors import InputError


def netbox(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the tables.")],
    devices: Annotated[Path, typer.Option(metavar="FILE", help='Devices, exported as "All Data".')],
    sites: Annotated[Path | None, typer.Option(metavar="FILE", help="For coordinates.")] = None,
    cables: Annotated[Path | None, typer.Option(metavar="FILE", help="For links.")] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make scopes.csv, and an inventory for each manufacturer, from NetBox's CSV exports."""
    from coordinator.setup.netbox import Network
    from corrobit.files import write_whole
    from corrobit.tables import inert

    network = Network.read(devices, sites, cables)
    scopes: list[Sequence[object]] = [
        ["scope", "kind", "depends_on", "latitude", "longitude", "label", "ends"]
    ]
    for it in network.scopes.values():
        own = [inert(cell) for _, cell in it.extra] or ["", ""]
        scopes.append([it.id, it.kind, " ".join(it.depends_on), it.latitude, it.longitude, *own])
    tables: dict[Path, Iterable[Sequence[object]]] = {folder / "scopes.csv": scopes}
    for maker, rows in network.inventories.items():
        safe = ([*map(inert, row)] for row in rows)
        tables[folder / f"{maker}-inventory.csv"] = [["device", "component", "scope"], *safe]
    if not force and (taken := next((path for path in tables if path.exists()), None)):
        raise InputError("exists already. Pick another folder, or replace it with --force.", taken)
    folder.mkdir(parents=True, exist_ok=True)
    for path, table in tables.items():
        # A coordinator or node may read it again at any moment.
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(table)
        write_whole(path, text.getvalue().encode())
    print_made(tables, as_json)
