"""The `corrobit` command."""

from coordinator.commands import (
    backtest,
    calibrate,
    check,
    classify,
    enrol,
    fragments,
    incidents,
    infer,
    migrate,
    netbox,
    operate,
    serve,
    setup,
    teach,
    tokens,
    train,
)
from corrobit import cli, schemas

app = cli.program(
    "The operator's side of Corrobit: join the vendors' bits, name failures and run incidents.",
    [
        setup.init,
        setup.handout,
        check.check,
        train.train,
        classify.classify,
        fragments.fragments,
        calibrate.calibrate,
        backtest.backtest,
        serve.serve,
        operate.status,
        incidents.incidents,
        incidents.explain,
        incidents.ack,
        incidents.comment,
        incidents.resolve,
        infer.infer,
        teach.teach,
        teach.label,
        teach.versions,
        teach.rollback,
        operate.silence,
        operate.unsilence,
        operate.forget,
        enrol.invite,
        enrol.enrolments,
        enrol.confine,
        enrol.revoke_node,
        operate.test_page,
        operate.reload,
        tokens.token,
        tokens.tokens,
        tokens.revoke,
        serve.backup,
        migrate.migrate,
        netbox.netbox,
        schemas.schema,
    ],
)


def main() -> None:
    cli.run(app)
