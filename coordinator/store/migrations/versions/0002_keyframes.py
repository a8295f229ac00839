"""Keyframes: past checkpoints, from which a backtest can start."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary

revision = "0002"
down_revision = "0001"

Serial = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "keyframes",
        Column("position", Serial, primary_key=True, autoincrement=False),
        Column("time", Double, nullable=False),
        Column("records", LargeBinary, nullable=False),
    )
