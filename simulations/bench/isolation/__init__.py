"""What one vendor can do to the others. The baseline is Corrobit itself, left in peace."""

import logging
import tempfile
from pathlib import Path

from simulations.bench import Cases
from simulations.bench.isolation import crowd, flood, probing
from simulations.processes import Processes

log = logging.getLogger(__name__)


def run(seed: int, quick: bool) -> Cases:
    with tempfile.TemporaryDirectory(prefix="corrobit-") as scratch:
        folder = Path(scratch)
        with Processes.within(folder) as processes:
            cases = flood.measure(processes, folder, seed, quick)
            log.info("a crowd of nodes")
            cases |= crowd.measure(processes, folder / "crowd", seed, quick)
    log.info("probing; here the baseline has no limit on probes")
    return cases | probing.measure(seed, scopes=300 if quick else 2000)
