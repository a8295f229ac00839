"""`corrobit-node federate`."""

from pathlib import Path
from typing import Annotated

import typer

from corrobit.cli import ForceFlag, JsonFlag, SeedOption, group, print_made
from vendor_node.commands.fit import Lead, Metrics, Out

LinkFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The link's folder.")]


def init(
    folder: LinkFolder,
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where the sites will dial the link.")
    ] = None,
    sites: Annotated[
        list[str] | None, typer.Option("--site", help="A site to admit. May be repeated.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make the link's certificate and a folder for each site. Run it again to add a site."""
    from corrobit.address import Address
    from vendor_node.learning.flower.folder import initialise

    print_made(
        initialise(folder, Address.parse(address) if address else None, sites or ()), as_json
    )


def link(folder: LinkFolder) -> None:
    """Run the SuperLink that the sites connect to."""
    from vendor_node.learning.flower.folder import Link
    from vendor_node.learning.flower.link import serve

    serve(Link.load(folder))


def site(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The site's folder.")],
) -> None:
    """Run a site's SuperNode, beside its readings. It takes no code from its link."""
    from vendor_node.learning.flower.site import serve

    serve(folder)


def train(
    folder: LinkFolder,
    metrics: Metrics,
    failures: Annotated[
        list[str], typer.Option("--failure", help="A failure to learn a bit for. May be repeated.")
    ],
    out: Out,
    bit: Annotated[int, typer.Option(help="The first bit in the detector entry.")] = 0,
    lead: Lead = "0s",
    secure: Annotated[
        bool, typer.Option("--secure", help="Show the link only sums over sites. Slower.")
    ] = False,
    rounds: Annotated[int, typer.Option(help="Rounds of averaging, before the head's own.")] = 5,
    min_sites: Annotated[int, typer.Option(help="Give up when fewer sites answer.")] = 2,
    patience: Annotated[
        str, typer.Option(metavar="DURATION", help="How long to wait for a site.")
    ] = "2m",
    seed: SeedOption = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Train across the sites, from the machine on which the link runs."""
    from vendor_node.learning import outcome
    from vendor_node.learning.flower.folder import Link
    from vendor_node.learning.flower.job import Job
    from vendor_node.learning.flower.launch import launch

    settings = Link.load(folder)
    job = Job.of(
        metrics=metrics,
        failures=failures,
        out=out,
        bit=bit,
        lead=lead,
        seed=seed,
        force=force,
        secure=secure,
        rounds=rounds,
        sites=max(len(settings.admitted), 1),
        min_sites=min_sites,
        patience=patience,
    )
    outcome.show(launch(settings, job), as_json)


federate = group(
    "Train one detector across this vendor's sites with Flower, without moving readings.",
    [init, link, site, train],
)
