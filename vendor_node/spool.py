"""Batches that the coordinator has not yet acknowledged."""

from typing import Annotated

from pydantic import ByteSize, Field

from corrobit.config import Model


class SpoolSettings(Model):
    """The `spool:` section."""

    limit: Annotated[ByteSize, Field(ge=1024)] = ByteSize(256 * 2**20)
