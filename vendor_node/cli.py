"""The `corrobit-node` command."""

from corrobit import cli, schemas
from vendor_node.commands import (
    advise,
    check,
    disclosure,
    discover,
    explain,
    federate,
    fit,
    fragments,
    join,
    parse,
    questions,
    record,
    reset,
    run,
    status,
    test,
)

app = cli.program(
    "A vendor's node: private detectors whose bits, and nothing else, go to the coordinator.",
    [
        check.check,
        parse.parse,
        test.test,
        discover.discover,
        join.join,
        run.run,
        status.status,
        explain.explain,
        advise.advise,
        record.record,
        advise.fine_tune,
        disclosure.disclosure,
        reset.reset,
        questions.questions,
        questions.answer,
        fit.fit,
        fragments.fragments,
        schemas.schema,
    ],
)
app.add_typer(federate.federate, name="federate")


def main() -> None:
    cli.run(app)
