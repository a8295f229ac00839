"""The database: the journal, a checkpoint of the engine, and what follows from them for reading."""

from coordinator.store.store import Store, Transaction

__all__ = ["Store", "Transaction"]
