"""`corrobit-sim kddi`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import JsonFlag, SeedOption, print_json, print_table
from corrobit.errors import InputError


def kddi(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds the folders dataset and dataset_eval.")
    ],
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write timestamp,status for each row of failure.tsv."),
    ] = None,
    validate: Annotated[
        bool, typer.Option("--validate", help="Score by cross-validation inside dataset instead.")
    ] = False,
    pooled: Annotated[bool, typer.Option(help="Also train the models on pooled data.")] = True,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Name KDDI's injected faults from three vendors' bits, and compare with pooled data."""
    from simulations.kddi import data, study, vendors

    if predictions and (predictions.is_dir() or not predictions.parent.is_dir()):
        raise InputError("cannot be written. Name a file in a folder that exists.", predictions)
    if predictions and predictions.resolve() in map(Path.resolve, folder.glob("dataset*/**/*.tsv")):
        raise InputError("is one of the data's own tables. Name a new file.", predictions)
    if not (folder / "dataset").is_dir():
        fix = "Name the folder that holds dataset and dataset_eval."
        raise InputError(f"has no folder dataset. {fix}", folder)
    past = study.Past.read(folder / "dataset")
    if validate:
        labels, named = past.labels, study.validate(past, seed, pooled)
    else:
        views = data.read_views(later := folder / "dataset_eval", like=past.views)
        labels = data.read_labels(later)
        named = study.name(past, views, labels.times, seed, pooled)

    if predictions:
        stamps = (time.strftime("%Y%m%d%H%M%S", time.gmtime(it)) for it in labels.times)
        rows = [f"{at},{status}\n" for at, status in zip(stamps, named[study.OURS], strict=True)]
        predictions.write_text("".join(["timestamp,status\n", *rows]))

    labelled = int((labels.statuses != data.UNLABELLED).sum())
    scores = {method: study.score(it, labels) for method, it in named.items()} if labelled else {}
    bits = vendors.BITS * len(past.views)
    if as_json:
        counts = {"minutes": len(labels.times), "labelled": labelled, "bits": bits}
        return print_json(counts | {"scores": scores})
    print(f"{len(labels.times)} minutes named from {bits} bits each; {labelled} have a label.")
    if scores:
        print()
        print_table(
            ["method", "macro-f1", "errors", *data.STATUSES],
            [
                [method, f"{it['macro_f1']:.3f}", it["errors"], *map(it["f1"].get, data.STATUSES)]
                for method, it in scores.items()
            ],
        )
    return None
