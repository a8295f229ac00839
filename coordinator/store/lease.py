"""Which replica is active. The database's clock decides, so the replicas' clocks do not matter.

The lease only keeps replicas from getting in each other's way. What makes a takeover safe is the
fence in `Writer`.
"""

import secrets

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from coordinator.store import database, schema

_LEASE = schema.lease.c
_NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)


class Lease:
    seconds = 2.5

    def __init__(self, url: str):
        self._database = database.connect(url, patience=2)
        self._holder = ""

    def take(self) -> bool:
        """Become the holder, if the last one's time is up."""
        self._holder = secrets.token_hex(8)
        term = {"holder": self._holder, "expires": _NOW + self.seconds, "contact": None}
        statement = insert(schema.lease).values(number=1, **term)
        return self._changes(
            statement.on_conflict_do_update(
                index_elements=[_LEASE.number], set_=term, where=_LEASE.expires < _NOW
            )
        )

    def renew(self, contact: str | None) -> bool:
        """Hold it for longer, and tell the others where we answer. False if it is not ours."""
        return self._changes(self._own().values(expires=_NOW + self.seconds, contact=contact))

    def release(self) -> None:
        self._changes(self._own().values(expires=0, contact=None))

    def contact(self) -> str | None:
        """What the holder gave to `renew`."""
        with database.failures(self._database), self._database.connect() as connection:
            query = sa.select(_LEASE.contact).where(_LEASE.expires > _NOW)
            contact: str | None = connection.scalar(query)
            return contact

    def close(self) -> None:
        self._database.dispose()

    def _own(self) -> sa.Update:
        return schema.lease.update().where(_LEASE.holder == self._holder)

    def _changes(self, statement: sa.Insert | sa.Update) -> bool:
        # Outside a transaction, so that a replica that stalls here holds no lock.
        with database.failures(self._database), self._database.connect() as connection:
            alone = connection.execution_options(isolation_level="AUTOCOMMIT")
            return alone.scalar(statement.returning(_LEASE.holder)) is not None
