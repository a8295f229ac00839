"""The record of what has left: each message's very bytes, written before they are sent.

It is a row of numbered files, a new one at each start, so a record that a crash tore is always the
last of its file. Past the limit the oldest files go, and the numbers show that they did.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corrobit import wire
from corrobit.bits import Value, numbers_in
from corrobit.errors import InputError
from corrobit.files import for_owner
from corrobit.times import format_time
from corrobit.v1 import federation_pb2 as pb

_FORMAT = b"corrobit disclosure 1\n"
_HEAD = struct.Struct("<dI")  # When the message was sent, and its length.
_FILES_IN_LIMIT = 8
_VALUES = {Value.ONE: 1, Value.ZERO: 0, Value.UNKNOWN: "unknown"}


class Recorder:
    def __init__(self, state: Path, limit: int):
        self._state, self.limit = state, limit
        (state / "disclosure").mkdir(mode=0o700, exist_ok=True)
        self._start_file()

    def record(self, message: bytes, now: float) -> None:
        if self._file.tell() > self.limit // _FILES_IN_LIMIT:
            self.close()
            self._start_file()
        self._file.write(_HEAD.pack(now, len(message)) + message)
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _start_file(self) -> None:
        files = _files(self._state)
        path = self._state / "disclosure" / f"{int(files[-1].stem) + 1 if files else 1:09}.sent"
        self._file = open(path, "xb", opener=for_owner)  # noqa: SIM115
        self._file.write(_FORMAT)
        self._file.flush()
        room = self.limit - self.limit // _FILES_IN_LIMIT
        for old in reversed(files):
            room -= old.stat().st_size
            if room < 0:
                old.unlink()


def is_whole(state: Path) -> bool:
    """Whether the record still goes back to the node's first start."""
    return all(int(first.stem) == 1 for first in _files(state)[:1])


def read(state: Path) -> Iterator[tuple[float, bytes]]:
    """Each encoded `NodeMessage` and when it was sent, oldest first."""
    for path in _files(state):
        with path.open("rb") as file:
            if not _FORMAT.startswith(file.read(len(_FORMAT))):
                raise InputError("is not in a format that this node reads. Upgrade it.", path)
            while len(head := file.read(_HEAD.size)) == _HEAD.size:
                time, length = _HEAD.unpack(head)
                if len(message := file.read(length)) == length:
                    yield time, message


def decode(sent: float, data: bytes) -> dict[str, Any]:
    """Every field of a message in plain values, and its bytes for whoever would check them."""
    message = pb.NodeMessage.FromString(data)
    kind = message.WhichOneof("kind") or "batch"
    if kind == "batch":
        snapshot = pb.Snapshot.Name(message.batch.snapshot).removeprefix("SNAPSHOT_").lower()
        fields: dict[str, Any] = {"sequence": message.batch.sequence, "snapshot": snapshot}
        if message.batch.revisions:
            fields["revisions"] = dict(sorted(message.batch.revisions.items()))
        fields["changes"] = [
            {
                "scope": scope,
                "bits": numbers_in(bits),
                "value": _VALUES[value],
                "time": format_time(time),
            }
            for scope, bits, value, time in wire.decode_batch(message.batch)
        ]
    else:
        body = getattr(message, kind)
        fields = {field.name: getattr(body, field.name) for field in body.DESCRIPTOR.fields}
        fields["time"] = format_time(body.time / 1e6)
    return {
        "sent": format_time(sent),
        "kind": kind,
        **fields,
        "bytes": len(data),
        "hex": data.hex(),
    }


def _files(state: Path) -> list[Path]:
    return sorted((state / "disclosure").glob(f"{'[0-9]' * 9}.sent"))
