"""`limits:`, for the whole federation or for one vendor. Each counts all of a vendor's nodes."""

from typing import Annotated

from pydantic import ByteSize, Field

from corrobit.config import Duration, Model
from corrobit.wire import MAX_MESSAGE_BYTES


class Limits(Model):
    rate: int = Field(default=500_000, ge=100)
    """Changes a second."""
    assured: int = Field(default=10_000, ge=100)
    """Changes a second, while a vendor that sends fewer is reporting too."""
    message: Annotated[ByteSize, Field(ge=1024, le=MAX_MESSAGE_BYTES)] = ByteSize(MAX_MESSAGE_BYTES)
    nodes: int = Field(default=2000, ge=1)
    streams: int = Field(default=4000, ge=1)
    """Streams and calls that are open at once."""
    clock: Duration = Field(default=86400, ge=1)
    """How far a node's clock may be from the coordinator's."""
    probes: int = Field(default=100, ge=0)
    """Probes an hour."""
