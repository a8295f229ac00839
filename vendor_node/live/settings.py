"""The `spool:` section of a node's file."""

from typing import Annotated

from pydantic import ByteSize, Field

from corrobit.config import Model


class SpoolSettings(Model):
    """How much disk the batches that wait, and the record of those that were sent, may take."""

    limit: Annotated[ByteSize, Field(ge=1024)] = ByteSize(256 * 2**20)
    disclosure: Annotated[ByteSize, Field(ge=1024)] = ByteSize(2**30)
