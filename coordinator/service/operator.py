"""The `Operator` gRPC service: classification on request."""

import asyncio

from coordinator.classifier.namer import Namer
from coordinator.classifier.verdict import judge
from coordinator.engine import Engine
from coordinator.federation import Layout
from coordinator.service.callers import Context, invalid
from coordinator.service.calls import Call
from corrobit.bits import unpack
from corrobit.text import suggest
from corrobit.v1 import operator_pb2 as pb
from corrobit.v1 import operator_pb2_grpc

MAX_VECTORS = 1000


class Operator(operator_pb2_grpc.OperatorServicer):
    def __init__(self, engine: Engine):
        self._engine = engine

    async def Classify(self, request: pb.ClassifyRequest, context: Context) -> pb.ClassifyResponse:
        Call.current().caller.require("operator", "operator")
        if len(request.vectors) > MAX_VECTORS:
            raise invalid(f"A request takes at most {MAX_VECTORS:,} vectors. Split it.")
        namer, response = self._engine.state.namer, pb.ClassifyResponse()
        for vector in request.vectors:
            response.verdicts.append(_verdict(namer, vector))
            await asyncio.sleep(0)  # Live evidence goes first.
        return response


def _verdict(namer: Namer, vector: pb.Vector) -> pb.Verdict:
    layout = namer.federation.layout
    verdict = judge(namer, *_join(vector, layout), vector.kind.lower() or None)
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
