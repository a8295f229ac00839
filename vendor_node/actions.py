"""What a vendor does, in private, about a result: a log line, a webhook or a command."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, model_validator

from corrobit.config import AnyCase, Duration, Model, OneOrMore, RelativePath

Event = Literal["open", "corrected", "resolved"]


class ActionEntry(Model):
    """One item of `actions:`."""

    log: RelativePath | None = None
    webhook: HttpUrl | None = None
    command: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    failures: Annotated[tuple[int, ...], OneOrMore] | None = None
    on: Annotated[tuple[Annotated[Event, AnyCase], ...], OneOrMore] = (
        "open",
        "corrected",
        "resolved",
    )
    timeout: Duration = 30

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.log, self.webhook, self.command].count(None) != 2:
            raise ValueError("needs exactly one of: log, webhook, command. Give each its own dash.")
        return self
