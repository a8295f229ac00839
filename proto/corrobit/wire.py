"""Plain values to and from the protocol's messages, and the limits that both sides keep."""

from collections.abc import Sequence

from corrobit.bits import Change, Result, Value, pack, unpack
from corrobit.v1 import federation_pb2 as pb

MAX_BATCH_ROWS = 10_000
MAX_MESSAGE_BYTES = 4 * 2**20
MISSED_HEARTBEATS = 3

_WIRE_VALUES = (pb.VALUE_UNKNOWN, pb.VALUE_ZERO, pb.VALUE_ONE)


def microseconds(time: float) -> int:
    return round(time * 1e6)


def encode_batch(
    sequence: int, changes: Sequence[Change], snapshot: pb.Snapshot.ValueType = pb.SNAPSHOT_NONE
) -> pb.Batch:
    return pb.Batch(
        sequence=sequence,
        scopes=[change.scope for change in changes],
        bits=[pack(change.bits) for change in changes],
        values=[_WIRE_VALUES[change.value] for change in changes],
        times=[microseconds(change.time) for change in changes],
        snapshot=snapshot,
    )


def fault_in(batch: pb.Batch) -> str | None:
    """The rule that a batch breaks, if any, with the fix."""
    rows = len(batch.scopes)
    if not batch.sequence:
        return "A batch has sequence 0. Number batches from 1."
    if not rows == len(batch.bits) == len(batch.values) == len(batch.times):
        return f"Batch {batch.sequence} has columns of different lengths. Fill all four."
    if rows > MAX_BATCH_ROWS:
        return f"Batch {batch.sequence} has over {MAX_BATCH_ROWS:,} rows. Split it."
    if not set(_WIRE_VALUES).issuperset(batch.values[:]):
        return f"Batch {batch.sequence} has a value that is no Value. Use 0, 1 or 2."
    if rows and min(batch.times[:]) <= 0:
        return f"Batch {batch.sequence} has a row without a time. Give microseconds."
    return None


def decode_batch(batch: pb.Batch) -> list[Change]:
    rows = zip(batch.scopes, batch.bits, batch.values, batch.times, strict=True)
    return [
        Change(scope, unpack(bits), Value(value), time / 1e6) for scope, bits, value, time in rows
    ]


def encode_result(result: Result) -> pb.Result:
    return pb.Result(
        cursor=result.cursor,
        incident=result.incident,
        scope=result.scope,
        one_hot=pack(1 << result.failure),
        rank=result.rank,
        resolved=result.resolved,
    )


def decode_result(result: pb.Result) -> Result:
    failure = unpack(result.one_hot).bit_length() - 1
    return Result(
        result.cursor, result.incident, result.scope, failure, result.rank, result.resolved
    )
