"""Errors that a person can act on, split by whose fault they are.

A command prints one of these as a single message, without a traceback, so each says its cause and
its fix. Anything else that escapes is a bug in Corrobit.
"""

from pathlib import Path


class CorrobitError(Exception):
    """The base of every error that Corrobit raises on purpose."""

    exit_code = 1


class InputError(CorrobitError, ValueError):
    """A file, argument or value that the user gave is wrong."""

    exit_code = 2

    def __init__(self, message: str, path: Path | str | None = None, line: int | None = None):
        place = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{place}: {message}" if place else message)


class NotFoundError(InputError):
    """A name that the user gave stands for nothing."""


class RefusedError(CorrobitError):
    """The other side understood and said no. Trying again unchanged will not help."""


class UnavailableError(CorrobitError):
    """A port, process, program or disk is not to be had now. Trying again may help."""
