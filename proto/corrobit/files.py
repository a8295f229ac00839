"""Files that another process may be reading or wanting, and that must survive a power cut."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corrobit.errors import UnavailableError

PRIVATE = 0o600


def write_whole(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replace a file, or the file that it links to, in one step.

    Without `mode` a file keeps its permissions, and a new one gets the usual ones.
    """
    target = path.resolve()
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=None if mode is None else for_owner) as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, if_taken: str) -> Iterator[None]:
    """Hold a lock file, which ends with the process. Its folder is made private if it is new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "w", opener=for_owner) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnavailableError(if_taken) from None
        yield


def for_owner(path: str, flags: int) -> int:
    """An `opener` for a file that no other user may read."""
    return os.open(path, flags, PRIVATE)
