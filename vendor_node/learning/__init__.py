"""Learning a local classifier from readings and tickets, at one site or across several.

A running node imports nothing from here.
"""

import os

# More threads gain matrices of this size little, and on a busy machine wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
