"""A SuperNode that answers with the app installed here, and never fetches the link's code.

Flower's own program runs whatever app its link sends, in a new process for each message. This one
keeps Flower's connection, signatures and heartbeats, and takes only settings from the link.
"""

import logging
import signal
import sys
import time
import tomllib
from contextlib import suppress
from functools import lru_cache, partial
from importlib import resources
from math import inf
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.serialization import load_ssh_private_key
from flwr.app import Context, Message, RecordDict
from flwr.supercore.inflatable.inflatable_object import get_all_nested_objects, get_object_tree
from flwr.supercore.inflatable.inflatable_utils import (
    pull_and_inflate_object_from_tree,
    push_objects,
)
from flwr.supercore.run import RunNotRunningException
from flwr.supercore.task_identity import TaskIdentity
from flwr.supernode.fleet_http_connection import http_request_response

from corrobit.cli import start_logging
from vendor_node.learning.flower.client import app
from vendor_node.learning.flower.folder import Site

log = logging.getLogger(__package__)

# Flower offers no way to wait for a message but to ask again.
_POLL_IN_A_RUN, _POLL_AT_REST, _RUN_ENDS_AFTER = 0.25, 1.0, 30.0
_RUNS_AT_ONCE = 2


def serve(path: Path) -> None:
    """Until the link turns this site away."""
    site = Site.load(path)
    key = load_ssh_private_key(site.key.read_bytes(), None)
    assert isinstance(key, EllipticCurvePrivateKey)
    project = tomllib.loads((resources.files(__package__) / "app.toml").read_text())
    defaults = project["tool"]["flwr"]["app"]["config"]
    trusted, keys = site.certificate.read_bytes(), (key, key.public_key())
    with http_request_response(site.link, False, trusted, keys) as connection:
        node, receive, send, get_run, _get_code, pull, push, confirm = connection
        log.info("connected to %s as %s", site.link, site.name)

        @lru_cache(_RUNS_AT_ONCE)
        def context_of(run: int) -> Context:
            log.info("taking part in run %d", run)
            config = defaults | get_run(run).override_config
            return Context(run, node, {"site": str(path)}, RecordDict(), config)

        def answer_next() -> bool:
            if not (received := receive()):
                return False
            run, tree = received[0].metadata.run_id, received[1]
            TaskIdentity.run_id, TaskIdentity.node_id, TaskIdentity.task_id = run, node, 0
            message = pull_and_inflate_object_from_tree(
                tree, partial(pull, run), partial(confirm, run), return_type=Message
            )
            began = time.monotonic()
            reply = app(_with_id(message, tree.object_id), context_of(run))
            reply = _with_id(reply, reply.object_id)
            wanted, session = send(reply, get_object_tree(reply), time.monotonic() - began)
            objects = get_all_nested_objects(reply)
            push_objects(objects, partial(push, run, session), object_ids_to_push=wanted)
            return True

        latest = -inf
        while True:
            with suppress(RunNotRunningException):
                if answer_next():
                    latest = time.monotonic()
            resting = time.monotonic() > latest + _RUN_ENDS_AFTER
            time.sleep(_POLL_AT_REST if resting else _POLL_IN_A_RUN)


def _with_id(message: Message, id: str) -> Message:
    """As Flower's own runtime does: the id is a hash of the message, and so not part of it."""
    vars(message.metadata)["_message_id"] = id
    return message


if __name__ == "__main__":
    start_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(Path(sys.argv[1]))
