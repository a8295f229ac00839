"""How commands find the running coordinator: a file that only its owner can read."""

import json
import os
from pathlib import Path
from typing import NamedTuple

_FILE_NAME = "contact.json"


class Contact(NamedTuple):
    url: str
    token: str
    """Good until the coordinator stops."""
    nodes: str
    """The address that nodes dial."""
    console: str = ""
    authority: str = ""
    """The federation's certificate, which vouches for a `url` on another machine."""

    @classmethod
    def read(cls, state: Path) -> "Contact | None":
        try:
            return cls(**json.loads((state / _FILE_NAME).read_text()))
        except FileNotFoundError:
            return None

    def write(self, state: Path) -> None:
        partial = state / f"{_FILE_NAME}.partial"
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump(self._asdict(), file)
        partial.replace(state / _FILE_NAME)

    @staticmethod
    def remove(state: Path) -> None:
        (state / _FILE_NAME).unlink(missing_ok=True)
