"""The link's half of the app: `training.train`, with each mean taken over the sites."""

import json
import logging
import sys
from pathlib import Path

import numpy as np
from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from corrobit.errors import CorrobitError, UnavailableError
from vendor_node.learning import outcome
from vendor_node.learning.checking import Score
from vendor_node.learning.flower import secure
from vendor_node.learning.flower.job import Job
from vendor_node.learning.flower.programs import PROGRESS
from vendor_node.learning.flower.records import CHECK, STEP, SUMMARISE, arrays_in, config_in, pack
from vendor_node.learning.flower.roster import Roster
from vendor_node.learning.history import Floats
from vendor_node.learning.scaling import Summary
from vendor_node.learning.steps import Model
from vendor_node.learning.training import train

log = logging.getLogger(__name__)

_SECURE_TRIES = 3

app = ServerApp()


@app.main()
def main(grid: Grid, context: Context) -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(logging.Formatter(f"{PROGRESS}%(levelno)d %(message)s"))
    logging.getLogger("vendor_node").addHandler(handler)
    logging.getLogger("vendor_node").setLevel(logging.INFO)
    report_file = str(context.run_config["report"])
    try:
        report = federate(grid, context)
    except CorrobitError as error:
        if report_file:
            Path(report_file).write_text(json.dumps({"error": str(error), "code": error.exit_code}))
        raise
    if report_file:
        Path(report_file).write_text(json.dumps(report))
    else:
        outcome.show(report, as_json=False)


def federate(grid: Grid, context: Context) -> outcome.Report:
    job = Job.of(**context.run_config)
    job.check_out()
    roster = Roster(grid, job.min_sites, job.patience)
    roster.gather(job.sites)
    summaries = _introduce(roster)
    rows = {site: summary.rows for site, summary in summaries.items()}

    def plain_mean(step: str, model: Model, seed: int) -> Floats:
        replies = roster.ask(STEP, pack(model, step=step, seed=seed))
        sites = sorted(replies, key=roster.names.__getitem__)
        vectors = [arrays_in(replies[site])[0] for site in sites]
        return np.asarray(np.average(vectors, axis=0, weights=[rows[site] for site in sites]))

    def secure_mean(step: str, model: Model, seed: int) -> Floats:
        # SecAgg+ recovers from a site lost after it has shared its keys, but not from one before.
        for _ in range(_SECURE_TRIES):
            config = {"step": step, "seed": seed}
            if (
                mean := secure.mean(roster, context, model, config, max(rows.values()))
            ) is not None:
                return mean
        raise UnavailableError("too many sites fail during each secure sum. See their logs.")

    summary = Summary.merged(list(summaries.values()))
    model = train(job, summary, secure_mean if job.secure else plain_mean, job.rounds)

    log.info("checking on each site's later readings")
    scores = {
        site: [Score(*counts) for counts in arrays_in(reply)[0].tolist()]
        for site, reply in roster.ask(CHECK, pack(model)).items()
    }
    totals = [Score.total(by_site) for by_site in zip(*scores.values(), strict=True)]
    sites = {
        name: {
            "rows": rows[site],
            "missed": roster.missed[site],
            "f1": Score.total(scores.get(site, ())).describe()["f1"],
        }
        for site, name in sorted(roster.names.items(), key=lambda item: item[1])
    }
    report = outcome.save(job, model, totals, beside=job.out.parent)
    return report | {"rows": summary.rows, "sites": sites}


def _introduce(roster: Roster) -> dict[int, Summary]:
    """Only the sites that give a summary take part from here on."""
    summaries: dict[int, Summary] = {}
    names: dict[int, str] = {}
    for site, reply in roster.ask(SUMMARISE, pack([])).items():
        rows, *rest = arrays_in(reply)
        summaries[site], name = Summary(int(rows), *rest), str(config_in(reply)["site"])
        names[site] = f"{name} ({site})" if name in names.values() else name
        log.info("%s takes part, with %d rows", names[site], rows)
    roster.names = names
    return summaries
