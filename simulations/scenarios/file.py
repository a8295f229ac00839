"""A file of scenarios: JSON objects, one after another or in an array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from corrobit.config import AnyCase, Duration, Model, explain
from corrobit.errors import InputError
from corrobit.text import read_text
from corrobit.times import parse_time

MAX_BYTES = 64 * 2**20
_NO_JSON = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)
_NEXT_VALUE = re.compile(r"[^\s,\[\]]")


class Measurement(Model):
    device: str
    component: str = ""
    metric: str
    value: float


class Step(Model):
    arrives_s: float = Field(ge=-1e9, le=1e9)
    """Seconds after the scenario's start."""
    vendor: str | None = None
    line: str | None = None
    reading: Measurement | None = None
    action: str | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if [self.line, self.reading, self.action].count(None) != 2:
            raise ValueError("needs exactly one of line, reading and action.")
        if self.action is None and self.vendor is None:
            raise ValueError("has no vendor. Say whose line or reading it is.")
        return self


class Page(Model):
    failure: str
    scope: str
    match: Annotated[Literal["exact", "probable"] | None, AnyCase] = None
    """Left out, either is right."""

    def __str__(self) -> str:
        return f"{self.failure} at {self.scope}" + (f" ({self.match})" if self.match else "")


def _iso(text: str) -> str:
    parse_time(text)
    return text


class Scenario(Model):
    name: str
    start: Annotated[str, AfterValidator(_iso)] | None = None
    """The time at `arrives_s` 0. Left out, it is taken from the lines' stamps."""
    then: Duration = 900
    """How long it runs on after its last event."""
    events: tuple[Step, ...]
    pages: tuple[Page, ...]


def read_scenarios(path: Path) -> list[tuple[int, Scenario]]:
    """Each scenario with its line."""
    scenarios = []
    for line, written in _values(path):
        try:
            scenarios.append((line, Scenario.model_validate(written)))
        except ValidationError as error:
            raise InputError(explain(error)[1], path, line) from None
    if not scenarios:
        raise InputError("holds no scenario. Add one, or check the path.", path)
    return scenarios


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    text = _NO_JSON.sub("", re.sub(r"\r\n?", "\n", read_text(path, MAX_BYTES)))
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = str(error).partition(" (char")[0]
            message = f"is not a JSON object ({cause}). Check its quotes, commas and brackets."
            raise InputError(message, path, line) from None
        if not isinstance(value, dict):
            raise InputError("is not a JSON object. Put each scenario in { }.", path, line)
        yield line, value
