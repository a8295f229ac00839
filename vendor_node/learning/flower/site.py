"""Running a site's SuperNode."""

import logging
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from corrobit.errors import InputError
from corrobit.tickets import read_tickets
from vendor_node.learning.flower.folder import Site
from vendor_node.learning.flower.programs import ending, environment
from vendor_node.settings import NodeSettings

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 10


def serve(path: Path) -> None:
    """Until SIGINT or SIGTERM. What can be checked without a job is checked first."""
    site = Site.load(path)
    node = NodeSettings.load(site.node)
    node.read_inventory()
    read_tickets(site.tickets, node.zone)
    for file in (*site.readings, site.certificate, site.key):
        if not file.is_file():
            raise InputError("does not exist. Put it there, or correct site.yaml.", file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            _run_supernode(site, path)
            log.warning(
                "the link at %s has turned this site away, so it tries again in %d s. After a "
                "restart of either that passes; if not, see that the link has admitted/%s.pub",
                site.link,
                _PAUSE_SECONDS,
                site.name,
            )
            time.sleep(_PAUSE_SECONDS)


def _run_supernode(site: Site, path: Path) -> None:
    """In a process of its own, since Flower ends the process that a link turns away."""
    command = [sys.executable, "-P", "-m", f"{__package__}.supernode", str(path.absolute())]
    node = subprocess.Popen(command, env=environment(site.home), text=True, process_group=0)
    with node, ending(node):
        node.wait()
