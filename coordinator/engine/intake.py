"""What nodes say, applied to the scopes. This is the hot path."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from coordinator.engine.entries import Reported
from coordinator.engine.join import Node, NodeView, ScopeBits
from coordinator.federation import Federation
from coordinator.federation.scopes import MAX_ID_LENGTH
from corrobit.bits import mask_of
from corrobit.v1 import federation_pb2 as pb

_UNKNOWN, _ONE = pb.VALUE_UNKNOWN, pb.VALUE_ONE


class SetAside(NamedTuple):
    """A change that names a scope, or else a bit, that the federation does not have."""

    scope: str | None = None
    bit: int | None = None
    revision: int | None = None
    """Of the bit, where that is what the federation lacks."""


class Examiner(Protocol):
    """Hears of each change of a scope's vector: the `Diagnosis`, or a reader of the past."""

    def examine(self, scope: ScopeBits, moment: float, now: float) -> None: ...

    def rewind(self, scope: ScopeBits, since: float, now: float) -> None: ...


class Intake:
    def __init__(self, federation: Federation, examiner: Examiner):
        self._federation = federation
        self.examiner = examiner
        self.nodes: dict[tuple[str, int], Node] = {}
        self.scopes: dict[str, ScopeBits] = {}
        """Only those that some node has spoken of."""

    def node(self, vendor: str, number: int) -> Node:
        if (vendor, number) not in self.nodes:
            self.nodes[vendor, number] = Node(vendor, number)
        return self.nodes[vendor, number]

    def scope(self, id: str) -> ScopeBits:
        if id not in self.scopes:
            scope = self._federation.scopes[id]
            self.scopes[id] = ScopeBits(id=scope.id, kind=scope.kind)
        return self.scopes[id]

    def view(self, node: Node, id: str) -> NodeView:
        scope = self.scope(id)
        view = node.views[scope.id] = NodeView(node, scope)
        scope.views += (view,)
        return view

    def report(self, node: Node, entry: Reported) -> set[SetAside]:
        if entry.batch.sequence <= node.sequence:
            return set()
        node.sequence = entry.batch.sequence
        now, flap = entry.time, self._federation.settings.flap
        offset = self._federation.layout.offsets[node.vendor]
        width = self._federation.layout.widths[node.vendor]
        in_snapshot = entry.batch.snapshot != pb.SNAPSHOT_NONE
        views, examine = node.views, self.examiner.examine
        set_aside = self._unaccepted(node.vendor, entry.batch.revisions, width)
        held = mask_of(it.bit for it in set_aside if it.bit is not None)
        allowed = (1 << width) - 1 & ~held
        late: dict[ScopeBits, float] = {}
        # Neighbouring rows with one scope and time are one event, so each waits for the next.
        unexamined, moment = None, now

        for id, bits, value, time in entry.changes():
            view = views.get(id)
            if view is None:
                if id not in self._federation.scopes:
                    set_aside.add(SetAside(scope=id[:MAX_ID_LENGTH]))
                    continue
                view = self.view(node, id)
            scope = view.scope
            if unexamined is not None and (scope is not unexamined or time != moment):
                examine(unexamined, moment, now)
            if bits > allowed or (held and bits & held):
                if bits >> width:
                    set_aside.add(SetAside(bit=bits.bit_length() - 1))
                view.lose((bits & held) << offset)
                bits &= allowed
            bits <<= offset
            if in_snapshot:
                view.restated |= bits
            if value == _UNKNOWN:
                view.lose(bits)
            elif view.set(bits, time, now, flap) if value == _ONE else view.clear(bits, time, now):
                if time >= scope.latest:
                    scope.latest = time
                else:
                    late[scope] = min(time, late.get(scope, time))
            unexamined, moment = None if late and scope in late else scope, time
            scope.dirty = True

        if unexamined is not None:
            examine(unexamined, moment, now)
        for scope, since in late.items():
            self.examiner.rewind(scope, since, now)
        if entry.batch.snapshot == pb.SNAPSHOT_END:
            self._revise(node, now, _keep_restated)
        return set_aside

    def lose(self, node: Node, now: float) -> None:
        """Turn all of a node's bits unknown."""
        self._revise(node, now, _lose)

    def forget(self, node: Node, now: float) -> None:
        del self.nodes[node.vendor, node.number]
        self._revise(node, now, lambda view: view.withdraw(now))

    def _unaccepted(self, vendor: str, sent: Mapping[int, int], width: int) -> set[SetAside]:
        accepted = self._federation.settings.vendors[vendor].revisions
        return {
            SetAside(bit=bit, revision=sent.get(bit, 0))
            for bit in (*sent, *accepted)
            if bit < width and sent.get(bit, 0) != accepted.get(bit, 0)
        }

    def _revise(self, node: Node, now: float, revise: Callable[[NodeView], None]) -> None:
        for view in node.views.values():
            scope = view.scope
            before = scope.ones, scope.known, scope.lost
            revise(view)
            scope.join()
            scope.dirty = True
            if (scope.ones, scope.known, scope.lost) != before:
                self.examiner.examine(scope, now, now)


def _lose(view: NodeView) -> None:
    view.known = view.restated = 0


def _keep_restated(view: NodeView) -> None:
    view.known &= view.restated
    # A 1 that is left out stays watched, and so holds its incident open.
    view.watched &= view.restated | view.said
    view.restated = 0
