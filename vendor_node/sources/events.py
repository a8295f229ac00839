"""Events that are not log lines, such as traps and alerts, written as lines for log detectors."""

import json
from collections.abc import Iterable

from corrobit.times import format_time


def event_line(time: float, tag: str, what: str, fields: Iterable[tuple[str, str]]) -> bytes:
    """An RFC 5424 line without a host, whose message is `WHAT name=value ...`."""
    message = " ".join([_word(what), *(f"{_word(name)}={_word(value)}" for name, value in fields)])
    return f"<13>1 {format_time(time)} - {tag} - - - {message}".encode(errors="replace")


def _word(text: str) -> str:
    """Quoted where it could pass for more than one field."""
    plain = text and text.isprintable() and not any(char in text for char in ' "=')
    return text if plain else json.dumps(text, ensure_ascii=False)
