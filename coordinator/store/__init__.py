"""The database: the journal, a checkpoint of the engine, and what follows from them for reading."""

from coordinator.store.store import Store
from coordinator.store.writer import FencedError, Transaction

__all__ = ["FencedError", "Store", "Transaction"]
