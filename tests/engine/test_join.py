"""The join, against a slow and obvious version that keeps one value for each node and bit."""

from hypothesis import given
from hypothesis import strategies as st

from coordinator.engine.join import MAX_PAST_PULSES, Node, NodeView, ScopeBits
from corrobit.bits import mask_of, numbers_in

STEPS = st.tuples(st.integers(0, 2), st.sampled_from(["set", "clear", "lose"]), st.integers(1, 15))


@given(st.lists(STEPS, min_size=20, max_size=80))
def test_a_vector_and_its_past_follow_from_what_each_node_last_said(steps):
    scope = ScopeBits(id="site", kind=None)
    scope.views = views = tuple(NodeView(Node("vendor", number), scope) for number in range(3))
    values, upheld, raised_at, past = {}, set(), {}, []
    for time, (node, verb, bits) in enumerate(steps):
        arguments = {"set": (time, time, 1000), "clear": (time, time), "lose": ()}[verb]
        getattr(views[node], verb)(bits, *arguments)

        for bit in numbers_in(bits):
            values[node, bit] = verb
            if verb == "set":
                upheld.add((node, bit))
                raised_at.setdefault(bit, time)
            elif verb == "clear":
                upheld.discard((node, bit))
                if bit in raised_at and all(it != bit for _, it in upheld):
                    past.append((bit, raised_at.pop(bit), time))
        ones, zeros, unknown = (
            mask_of(bit for (_, bit), last in values.items() if last == it)
            for it in ("set", "clear", "lose")
        )
        assert (scope.ones, scope.known) == (ones, ones | zeros & ~unknown)
        assert scope.lost == unknown & ~ones
        assert {bit: pulse[0] for bit, pulse in scope.pulses.items()} == raised_at
        assert [(it[0], it[1], it[4]) for it in scope.recent(0)] == past[-MAX_PAST_PULSES:]
