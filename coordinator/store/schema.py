"""The tables as they are today. A change here needs a revision in `migrations/versions`."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

# SQLite numbers rows by itself only when the key is spelled INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

marks = Table(
    "marks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

journal = Table(
    "journal",
    metadata,
    Column("position", Serial, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False, index=True),
    Column("fields", Text, nullable=False),
    Column("batch", LargeBinary),
    Column("readers", BigInteger),  # The regions that it concerns, as bits. Null for all.
)

checkpoint = Table(
    "checkpoint",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("record", Text, nullable=False),
)

keyframes = Table(
    "keyframes",
    metadata,
    Column("position", Serial, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False),
    Column("records", LargeBinary, nullable=False),
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("scope", Text, nullable=False),
    Column("failure", Text),
    Column("opened", Double, nullable=False),
    Column("ended", Double),
    Column("summary", Text, nullable=False),
    # A search of the past then never has to read the summaries that it skips.
    Index("incidents_by_end", "ended", "scope", "failure"),
)

events = Table(
    "events",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("incident", Text, nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("by", Text),
)

results = Table(
    "results",
    metadata,
    Column("vendor", Text, primary_key=True),
    Column("cursor", BigInteger, primary_key=True),
    Column("incident", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("failure", Integer, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("resolved", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

passes = Table(
    "passes",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("made", Double, nullable=False),
    Column("by", Text, nullable=False),
    Column("ends", Double),
    Column("revoked_by", Text),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires", Double, nullable=False),
    Column("contact", Text),
)

regions = Table(
    "regions",
    metadata,
    Column("region", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("checkpointed", BigInteger, nullable=False),
    Column("due", Double),
)

region_checkpoint = Table(
    "region_checkpoint",
    metadata,
    Column("region", Text, primary_key=True),
    Column("scope", Text, primary_key=True),
    Column("record", Text, nullable=False),
)

region_news = Table(
    "region_news",
    metadata,
    Column("region", Text, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("news", Text, nullable=False),
)

region_surveys = Table(
    "region_surveys",
    metadata,
    Column("region", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("survey", Text, nullable=False),
)

enrolments = Table(
    "enrolments",
    metadata,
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

outbox = Table(
    "outbox",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("receiver", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("key", Text, nullable=False),
    Column("notice", Text, nullable=False),
    Column("finished", Double),
    Column("error", Text),
)
