"""Regions: a lease for each, their checkpoints, and what they tell the active replica."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("journal", Column("readers", BigInteger))
    op.drop_table("lease")
    op.create_table(
        "leases",
        Column("name", Text, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("expires", Double, nullable=False),
        Column("contact", Text),
    )
    op.create_table(
        "regions",
        Column("region", Text, primary_key=True),
        Column("position", BigInteger, nullable=False),
        Column("checkpointed", BigInteger, nullable=False),
        Column("due", Double),
    )
    op.create_table(
        "region_checkpoint",
        Column("region", Text, primary_key=True),
        Column("scope", Text, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "region_news",
        Column("region", Text, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("news", Text, nullable=False),
    )
    op.create_table(
        "region_surveys",
        Column("region", Text, primary_key=True),
        Column("part", Text, primary_key=True),
        Column("digest", Text, nullable=False),
        Column("survey", Text, nullable=False),
    )
