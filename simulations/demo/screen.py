"""The leopard story on one screen: what each party knew, sent and decoded."""

from rich.console import Console
from rich.table import Table

from simulations.demo.leopard import Company, Story


def show(story: Story) -> None:
    console = Console(highlight=False, markup=False)
    console.width = min(console.width, 110)
    console.print(_evidence(story))
    console.print(_decoding(story))
    console.print(
        "\nThe readings are generated. No reading, classifier or meaning left a node, and no name"
        ' of a failure left the coordinator. Position 0 of the one-hot is "no known failure".'
    )


def _evidence(story: Story) -> Table:
    table = _table("Eight photos. Each company keeps its readings to itself, and sends one bit.")
    table.add_column("\n#")
    for company in story.companies:
        table.add_column(f"{company.name}\n{' '.join(next(iter(company.readings.values())))}")
    for heading in ("bits\nsent", "the coordinator\nnames", "got\nback"):
        table.add_column(heading)
    for scope in story.companies[0].readings:
        incident = story.incidents.get(scope)
        name = incident["failure"] if incident else None
        paged = bool(incident and incident["paged"])
        table.add_row(
            scope.removeprefix("photo-"),
            *(_readings(company, scope) for company in story.companies),
            "".join(str(company.sent[scope]) for company in story.companies),
            (name or "no known failure") + (" ALARM" if paged else ""),
            _one_hot(story, scope),
            style="bold red" if paged else "bold" if name else None,
        )
    return table


def _decoding(story: Story) -> Table:
    table = _table("Each company decodes the same one-hot in its own words.")
    for heading in ("#", "one-hot", "company", "meaning", "action"):
        table.add_column(heading)
    for scope, incident in sorted(story.incidents.items()):
        for company in story.companies if incident["failure"] else ():
            result = company.decoded[scope]
            place = scope.removeprefix("photo-"), _one_hot(story, scope)
            table.add_row(*place, company.name, result["meaning"], result["action"])
    return table


def _table(title: str) -> Table:
    return Table(
        title=f"\n{title}",
        title_justify="left",
        title_style="bold",
        box=None,
        padding=(0, 2, 0, 0),
        pad_edge=False,
    )


def _readings(company: Company, scope: str) -> str:
    return " ".join(f"{value:>{len(metric)}}" for metric, value in company.readings[scope].items())


def _one_hot(story: Story, scope: str) -> str:
    """Nothing comes back for a scope where no bit is set."""
    received = {it.decoded[scope]["failure"] for it in story.companies if scope in it.decoded}
    width = 1 + max(r["failure"] for it in story.companies for r in it.decoded.values())
    return "".join("01"[position in received] for position in range(width)) if received else "-"
