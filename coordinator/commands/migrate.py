"""`corrobit migrate`."""

from coordinator.commands.options import HERE, FederationOption
from corrobit.cli import JsonFlag, print_json, print_table
from corrobit.errors import InputError


def migrate(path: FederationOption = HERE, as_json: JsonFlag = False) -> None:
    """Move the SQLite store to the empty PostgreSQL database that `database:` names."""
    from coordinator.federation.model import file_in, read_settings
    from coordinator.service.site import lock
    from coordinator.store import copying, database

    settings = read_settings(path)
    if settings.database is None:
        message = "database: is missing. Add it, like postgresql://user@host/name."
        raise InputError(message, file_in(path))
    source = settings.state / database.FILE_NAME
    with lock(settings.state):
        counts = copying.copy(source, settings.database)
        # The old store stays, whole and under a name that no coordinator would start on.
        kept = source.with_name("before-postgresql.db")
        copying.retire(source, kept)
    if as_json:
        print_json(counts)
    else:
        print_table(["table", "rows"], list(counts.items()))
        print(f"\nThe old store is now {kept}. Next: corrobit serve")
