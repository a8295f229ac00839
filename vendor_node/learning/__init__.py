"""Learning a local classifier from readings and tickets, at one site or across several.

A running node imports nothing from here.
"""

import os


def few_threads() -> dict[str, str]:
    """The environment for a process that trains. It counts only before NumPy and torch load.

    More threads gain matrices of this size little, and on a busy machine wait for each other.
    """
    return {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}
