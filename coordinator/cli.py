"""The `corrobit` command."""

from coordinator.commands import check, classify, incidents, operate, serve, setup, train
from corrobit import cli

app = cli.program(
    "The operator's side of Corrobit: join the vendors' bits, name failures and run incidents.",
    [
        setup.init,
        setup.handout,
        check.check,
        train.train,
        classify.classify,
        serve.serve,
        operate.status,
        incidents.incidents,
        incidents.explain,
        incidents.ack,
        incidents.comment,
        incidents.resolve,
        operate.silence,
        operate.unsilence,
        operate.forget,
        operate.test_page,
        operate.reload,
        serve.backup,
    ],
)


def main() -> None:
    cli.run(app)
