"""Handing a job to the running link, and following it to its end."""

import json
import logging
import signal
import tempfile
from pathlib import Path

from corrobit.errors import InputError, UnavailableError
from vendor_node.learning.flower.folder import Link
from vendor_node.learning.flower.job import Job
from vendor_node.learning.flower.link import app_of, config_of
from vendor_node.learning.flower.programs import CONNECTION, PROGRESS, ending, flwr, start_flwr
from vendor_node.learning.outcome import Report

log = logging.getLogger(__name__)


def launch(link: Link, job: Job) -> Report:
    job.check_out()
    if (admitted := len(link.admitted)) < job.min_sites:
        fix = "Add one with `federate init --site NAME`, or lower --min-sites. For one, use `fit`."
        raise InputError(f"{job.min_sites} sites are needed, and the link admits {admitted}. {fix}")
    if not config_of(link).exists():
        start = f"corrobit-node federate link {link.folder}"
        raise UnavailableError(f"the link is not running on this machine. Start it: {start}")
    with tempfile.TemporaryDirectory(dir=link.home) as scratch:
        config, report_file = Path(scratch, "job.toml"), Path(scratch, "report.json")
        paths = {"out": job.out.absolute(), "report": str(report_file)}
        config.write_text(job.model_copy(update=paths).as_toml(), encoding="utf-8")
        run = flwr(link, "run", app_of(link), "--run-config", config)["run-id"]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            last_words = _follow(link, run)
        except KeyboardInterrupt:
            flwr(link, "stop", run)
            raise
        if not report_file.exists():
            raise UnavailableError(f"run {run} ended without a model: {last_words}")
        report: Report = json.loads(report_file.read_text())
    if "error" in report:
        wrong_input = report["code"] == InputError.exit_code
        raise (InputError if wrong_input else UnavailableError)(report["error"])
    return report


def _follow(link: Link, run: str) -> str:
    """Pass on the run's progress, and return the last of Flower's own lines."""
    last = ""
    with start_flwr(link, "log", run, CONNECTION, "--stream") as process, ending(process):
        for line in process.stdout or ():
            if line.startswith(PROGRESS):
                level, _, message = line.removeprefix(PROGRESS).rstrip().partition(" ")
                log.log(int(level), message)
            else:
                last = line.strip() or last
    return last
