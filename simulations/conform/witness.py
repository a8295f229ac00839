"""The rules that each single message must keep, whenever it comes."""

import time

from coordinator.federation import Federation
from coordinator.service.nodes import MAX_NODE_NUMBER
from corrobit import wire
from corrobit.bits import MAX_VENDOR_BITS, Value, numbers_in
from corrobit.times import format_duration
from corrobit.v1 import federation_pb2 as pb
from simulations.conform.rules import Findings, Rule

_OLDEST_SECONDS = 20 * 365 * 86400
_CLOCK_SECONDS = 60

Bit = tuple[str, int]


class Witness:
    def __init__(self, federation: Federation, findings: Findings):
        self._federation, self._judge = federation, findings.judge
        self.width = self.sequence = self.snapshots = self.heartbeats = 0
        self.changes: dict[int, pb.Batch] = {}
        """The batches on the latest stream that were no part of a snapshot."""
        self._said: dict[Bit, tuple[Value, float]] = {}
        self._restated: set[Bit] = set()

    def hello(self, message: pb.NodeMessage, certified: str | None) -> bool:
        """Whether a coordinator would let it in."""
        hello, widths = message.hello, self._federation.layout.widths
        faults = {
            "The first message is not Hello.": not message.HasField("hello"),
            f"The federation has no vendor {hello.vendor[:64]!r}.": hello.vendor not in widths,
            f"Its certificate is for {certified}.": certified not in (None, hello.vendor),
            f"Give a node from 1 to {MAX_NODE_NUMBER}.": not 1 <= hello.node <= MAX_NODE_NUMBER,
            "The epoch is 0. Draw a random one.": not hello.epoch,
        }
        self._judge(Rule.HELLO, fault := next((it for it in faults if faults[it]), None))
        if not fault:
            self._clock("Hello", hello.time)
            self.width, self.sequence, self.changes = widths[hello.vendor], 0, {}
            self._restated.clear()
        return not fault

    def hear(self, message: pb.NodeMessage) -> None:
        match message.WhichOneof("kind"):
            case "hello":
                self._judge(Rule.HELLO, "Hello came twice. Send it once, first.")
            case "heartbeat":
                self.heartbeats += 1
                self._clock("A heartbeat", message.heartbeat.time)
            case "batch":
                self._batch(message.batch)

    def _batch(self, batch: pb.Batch) -> None:
        name = f"Batch {batch.sequence}"
        self._judge(Rule.BATCHES, fault := wire.fault_in(batch))
        self._judge(
            Rule.SEQUENCE,
            batch.sequence <= self.sequence
            and f"{name} followed batch {self.sequence}, so it would be ignored.",
        )
        self.sequence = max(self.sequence, batch.sequence)
        is_snapshot = batch.snapshot != pb.SNAPSHOT_NONE
        if not is_snapshot:
            self.changes[batch.sequence] = batch
        for scope, bits, value, moment in () if fault else wire.decode_batch(batch):
            self._row(name, scope, bits, moment)
            for number in numbers_in(bits % (1 << MAX_VENDOR_BITS)):
                if is_snapshot:
                    self._restate((scope, number), value, moment)
                self._said[scope, number] = value, moment
        if batch.snapshot == pb.SNAPSHOT_END:
            self._end_snapshot()

    def _row(self, name: str, scope: str, bits: int, moment: float) -> None:
        self._judge(
            Rule.NAMES,
            scope not in self._federation.scopes
            and f"{name} has the scope {scope[:64]!r}. Use an id from `corrobit handout`.",
        )
        self._judge(
            Rule.NAMES,
            bits >> self.width != 0
            and f"{name} has bit {bits.bit_length() - 1}, but the vendor has 0-{self.width - 1}. "
            "Pack bits lowest first: bit 3 is the byte 08.",
        )
        self._judge(
            Rule.TIMES,
            not -_CLOCK_SECONDS < time.time() - moment < _OLDEST_SECONDS
            and f"{name} has the time {wire.microseconds(moment)}. Give microseconds since 1970.",
        )

    def _restate(self, bit: Bit, value: Value, moment: float) -> None:
        self._restated.add(bit)
        before = self._said.get(bit)
        if before and before[0] == value == Value.ONE:
            self._judge(
                Rule.RESTATES,
                moment != before[1]
                and f"Bit {bit[1]} at {bit[0][:64]} came with a new time, which says that its "
                "event happened again. Keep the time that it was last sent with.",
            )

    def _end_snapshot(self) -> None:
        known = [bit for bit, (value, _) in self._said.items() if value != Value.UNKNOWN]
        for scope, number in known:
            self._judge(
                Rule.RESTATES,
                (scope, number) not in self._restated
                and f"A snapshot left out bit {number} at {scope[:64]}, which turns it unknown.",
            )
        self._restated.clear()
        self.snapshots += 1

    def _clock(self, what: str, microseconds: int) -> None:
        off = abs(time.time() - microseconds / 1e6)
        self._judge(
            Rule.TIMES,
            bool(microseconds)
            and off > _CLOCK_SECONDS
            and f"{what} has a time that is {format_duration(off)} off. Give microseconds.",
        )
