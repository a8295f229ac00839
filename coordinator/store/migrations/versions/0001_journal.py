"""The journal, the checkpoint, incidents and their events, results and the outbox."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

Serial = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "marks", Column("name", Text, primary_key=True), Column("value", Text, nullable=False)
    )
    op.create_table(
        "journal",
        Column("position", Serial, primary_key=True, autoincrement=False),
        Column("time", Double, nullable=False),
        Column("kind", Text, nullable=False, index=True),
        Column("fields", Text, nullable=False),
        Column("batch", LargeBinary),
    )
    op.create_table(
        "checkpoint",
        Column("scope", Text, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "incidents",
        Column("id", Text, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("failure", Text),
        Column("opened", Double, nullable=False),
        Column("ended", Double),
        Column("summary", Text, nullable=False),
    )
    op.create_index("incidents_by_end", "incidents", ["ended", "scope", "failure"])
    op.create_table(
        "events",
        Column("number", Serial, primary_key=True),
        Column("incident", Text, nullable=False, index=True),
        Column("time", Double, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("by", Text),
    )
    op.create_table(
        "results",
        Column("vendor", Text, primary_key=True),
        Column("cursor", BigInteger, primary_key=True),
        Column("incident", Text, nullable=False),
        Column("scope", Text, nullable=False),
        Column("failure", Integer, nullable=False),
        Column("rank", Integer, nullable=False),
        Column("resolved", Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "passes",
        Column("digest", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("made", Double, nullable=False),
        Column("by", Text, nullable=False),
        Column("ends", Double),
        Column("revoked_by", Text),
    )
    op.create_table(
        "lease",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("holder", Text, nullable=False),
        Column("expires", Double, nullable=False),
        Column("contact", Text),
    )
    op.create_table(
        "enrolments",
        Column("id", Text, primary_key=True),
        Column("vendor", Text, nullable=False),
        Column("node", Integer),
        Column("scopes", Text, nullable=False),
        Column("made", Double, nullable=False),
        Column("by", Text, nullable=False),
        Column("expires", Double, nullable=False),
        Column("key", Text),
        Column("revoked", Double),
        Column("revoked_by", Text),
        Column("version", Integer, nullable=False),
    )
    op.create_table(
        "outbox",
        Column("number", Serial, primary_key=True),
        Column("receiver", Text, nullable=False),
        Column("subject", Text, nullable=False, index=True),
        Column("key", Text, nullable=False),
        Column("notice", Text, nullable=False),
        Column("finished", Double),
        Column("error", Text),
    )
