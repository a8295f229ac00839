"""The site's half of the app. All that leaves a site is in the replies that are built here."""

import logging
from collections.abc import Mapping
from pathlib import Path

from flwr.app import Context, Error, Message
from flwr.client.mod import secaggplus_mod
from flwr.clientapp import ClientApp
from flwr.clientapp.typing import ClientAppCallable
from flwr.common.constant import ErrorCode

from corrobit.errors import CorrobitError, InputError
from vendor_node.learning.checking import check
from vendor_node.learning.flower import secure
from vendor_node.learning.flower.folder import Site
from vendor_node.learning.flower.job import Job
from vendor_node.learning.flower.records import arrays_in, config_in, pack, record_of
from vendor_node.learning.history import Examples, Floats, History
from vendor_node.learning.scaling import Summary
from vendor_node.learning.steps import STEPS, Model
from vendor_node.settings import NodeSettings

log = logging.getLogger(__name__)


def _keep_errors_here(message: Message, context: Context, handle: ClientAppCallable) -> Message:
    """Flower would send an exception's text to the server, and it may quote a reading."""
    try:
        return handle(message, context)
    except Exception as error:
        log.error("error: %s", error, exc_info=not isinstance(error, CorrobitError))
        reason = "it met an error, which its own log shows"
        return Message(Error(ErrorCode.CLIENT_APP_RAISED_EXCEPTION, reason), reply_to=message)


app = ClientApp(mods=[_keep_errors_here])


@app.query("summary")
def summarise(message: Message, context: Context) -> Message:
    _, examples = _kept(context)
    return Message(pack(Summary.of(examples), site=_site(context).name), reply_to=message)


@app.train("step")
def step(message: Message, context: Context) -> Message:
    vector, _ = _step(context, arrays_in(message.content), config_in(message.content))
    return Message(pack([vector]), reply_to=message)


@app.train(mods=[secaggplus_mod])
def masked_step(message: Message, context: Context) -> Message:
    return Message(secure.reply(*_step(context, *secure.request(message))), reply_to=message)


@app.evaluate("check")
def check_later(message: Message, context: Context) -> Message:
    job, history = _read(context)
    cut, _ = _kept(context)
    scores = check(history, job.failures, Model(*arrays_in(message.content)), cut)
    return Message(pack([scores]), reply_to=message)


def _site(context: Context) -> Site:
    return Site.load(Path(str(context.node_config["site"])))


def _read(context: Context) -> tuple[Job, History]:
    site, job = _site(context), Job.of(**context.run_config)
    node = NodeSettings.load(site.node)
    return job, History.read(node, site.readings, site.tickets, job.metrics, job.lead)


def _step(
    context: Context, model: list[Floats], config: Mapping[str, object]
) -> tuple[Floats, int]:
    _, examples = _kept(context)
    vector = STEPS[str(config["step"])](examples, Model(*model), int(str(config["seed"])))
    return vector, len(examples.values)


def _kept(context: Context) -> tuple[float, Examples]:
    """The run's state stays at the site, and spares a parse a round."""
    if (key := f"examples-{context.run_id}") not in context.state:
        job, history = _read(context)
        examples = history.examples(job.failures, before=(cut := history.cut(job.failures)))
        if not len(examples.values):
            raise InputError("no row with every metric is old enough to learn from. Add readings.")
        context.state[key] = record_of([cut, *examples])
    since, values, failing = context.state.array_records[key].to_numpy_ndarrays()
    return float(since), Examples(values, failing)
