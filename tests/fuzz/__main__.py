"""A long search, guided by coverage: `python -m tests.fuzz TARGET -max_total_time=600`.

It needs `pip install atheris`. Put each input that it finds in `FINDINGS` of test_parsers.py.
"""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["corrobit", "coordinator", "vendor_node"]):
    from tests.fuzz.targets import TARGETS

logging.disable()
parse, seeds = TARGETS[sys.argv[1]]
with tempfile.TemporaryDirectory(prefix="corrobit-") as corpus:
    for number, seed in enumerate(seeds):
        (Path(corpus) / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], corpus, "-timeout=5", *sys.argv[2:]], parse)
    atheris.Fuzz()
