"""The `corrobit` command."""

from corrobit import cli

app = cli.program(
    "The operator's side of Corrobit: join the vendors' bits, name failures and run incidents.",
    [],
)


def main() -> None:
    cli.run(app)
