"""Which replica is active, and which holds each region. The database's clock decides.

A lease only keeps replicas from getting in each other's way. What makes a takeover safe is the
fence in `Writer`.
"""

import secrets
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from coordinator.store import database, schema

ACTIVE, REGION, REPLICA = "active", "region/", "replica/"

_LEASES = schema.leases.c
_NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)


class Held(NamedTuple):
    holder: str
    contact: str | None


class Leases:
    """Those of one holder."""

    seconds = 2.0

    def __init__(self, url: str):
        self._database = database.connect(url, patience=2)
        sa.event.listen(self._database, "connect", _wait_for_no_disk)
        self.begin_again()

    def begin_again(self) -> None:
        """Become another holder, whom no request that is still on its way can touch."""
        self.holder = secrets.token_hex(8)

    def take(self, name: str, contact: str | None = None) -> bool:
        """Become the holder, if the last one's time is up."""
        term = {"holder": self.holder, "expires": _NOW + self.seconds, "contact": contact}
        statement = insert(schema.leases).values(name=name, **term)
        return name in self._change(
            statement.on_conflict_do_update(
                index_elements=[_LEASES.name], set_=term, where=_LEASES.expires < _NOW
            )
        )

    def renew(self, contact: str | None) -> set[str]:
        """Hold them for longer, and tell the others where we answer. Gives those still ours."""
        own = schema.leases.update().where(_LEASES.holder == self.holder)
        return self._change(own.values(expires=_NOW + self.seconds, contact=contact))

    def release(self, name: str | None = None) -> None:
        """One, or all. Those that dead replicas left long ago go too."""
        own = sa.and_(_LEASES.holder == self.holder, _LEASES.name == name if name else sa.true())
        self._change(schema.leases.delete().where(own | (_LEASES.expires < _NOW - 3600)))

    def standing(self) -> dict[str, Held]:
        return standing(self._database)

    def close(self) -> None:
        self._database.dispose()

    def _change(self, statement: sa.Insert | sa.Update | sa.Delete) -> set[str]:
        # Outside a transaction, so that a replica that stalls here holds no lock.
        with database.failures(self._database), self._database.connect() as connection:
            alone = connection.execution_options(isolation_level="AUTOCOMMIT")
            return set(alone.scalars(statement.returning(_LEASES.name)))


def _wait_for_no_disk(connection: Any, _: object) -> None:
    """A renewal must not queue behind a checkpoint. One that a crash loses costs a takeover."""
    connection.execute("SET synchronous_commit = off")
    connection.commit()


def standing(engine: sa.Engine) -> dict[str, Held]:
    """Everyone's leases that have not run out, by name."""
    query = sa.select(_LEASES.name, _LEASES.holder, _LEASES.contact).where(_LEASES.expires > _NOW)
    with database.failures(engine), engine.connect() as connection:
        return {name: Held(*held) for name, *held in connection.execute(query)}
