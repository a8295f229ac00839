"""The `Operator` gRPC service: classification on request."""

import asyncio

from coordinator.classifier.vectors import Vector, kind_of
from coordinator.classifier.verdict import Verdict, judge_all
from coordinator.engine import Engine
from coordinator.federation import Layout
from coordinator.service.callers import Context, invalid
from coordinator.service.calls import Call
from corrobit.bits import unpack
from corrobit.errors import InputError
from corrobit.text import suggest
from corrobit.v1 import operator_pb2 as pb
from corrobit.v1 import operator_pb2_grpc

MAX_VECTORS = 1000
_AT_ONCE = 32


class Operator(operator_pb2_grpc.OperatorServicer):
    def __init__(self, engine: Engine):
        self._engine = engine

    async def Classify(self, request: pb.ClassifyRequest, context: Context) -> pb.ClassifyResponse:
        Call.current().caller.require("operator", "operator")
        if len(request.vectors) > MAX_VECTORS:
            raise invalid(f"A request takes at most {MAX_VECTORS:,} vectors. Split it.")
        namer, response = self._engine.state.namer, pb.ClassifyResponse()
        layout, vectors = namer.federation.layout, request.vectors
        try:
            kinds = {
                kind: kind_of(namer.federation, kind[:64], None)
                for kind in {it.kind for it in vectors}
            }
        except InputError as error:
            raise invalid(str(error)) from None
        for at in range(0, len(vectors), _AT_ONCE):
            part = [
                Vector(*_join(it, layout), kinds[it.kind]) for it in vectors[at : at + _AT_ONCE]
            ]
            response.verdicts.extend(_encoded(it, layout) for it in judge_all(namer, part))
            await asyncio.sleep(0)  # Live evidence goes first.
        return response


def _encoded(verdict: Verdict, layout: Layout) -> pb.Verdict:
    failures = [
        pb.NamedFailure(
            **named.match.describe(layout), exact=named.match.exact, confidence=named.confidence
        )
        for named in verdict.named
    ]
    return pb.Verdict(failures=failures, unexplained=layout.names(verdict.unexplained))


def _join(vector: pb.Vector, layout: Layout) -> tuple[int, int]:
    """The bits that are 1 and those that are known, in the joined layout."""
    ones = known = 0
    for vendor, bits in vector.vendors.items():
        if vendor not in layout.widths:
            raise invalid(f"{vendor[:64]!r} is no vendor. {suggest(vendor[:64], layout.widths)}")
        offset, width = layout.offsets[vendor], layout.widths[vendor]
        own, unknown = unpack(bits.ones), unpack(bits.unknown)
        if (highest := (own | unknown).bit_length() - 1) >= width:
            raise invalid(f"Bit {highest} is out of range: {vendor} has bits 0-{width - 1}.")
        ones |= own << offset
        known |= layout.masks[vendor] & ~(unknown << offset)
    return ones, known
