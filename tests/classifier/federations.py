"""Small federations, written briefly."""

from coordinator.federation import Federation
from corrobit.bits import mask_of


def settings(failures, vendors=None, **more):
    """A failure is its bits' names, with ! before an absent one, or else its whole entry."""

    def signature(text):
        bits = text.split()
        absent = [bit[1:] for bit in bits if bit[0] == "!"]
        return {"present": [bit for bit in bits if bit[0] != "!"], "absent": absent}

    def entry(written):
        given = {"signatures": written} if isinstance(written, str) else written
        if isinstance(given["signatures"], str):
            return given | {"signatures": [signature(it) for it in given["signatures"].split("|")]}
        return given

    return {
        "name": "test",
        "vendors": {name: {"bits": n} for name, n in (vendors or {"a": 4, "b": 4, "c": 4}).items()},
        "scopes": ["here"],
        "failures": {
            name: {"id": number} | entry(written)
            for number, (name, written) in enumerate(failures.items(), 1)
        },
        **more,
    }


def federation(failures, vendors=None, scopes=None, **more):
    return Federation.of(settings(failures, vendors, **more), scopes)


def masks(namer, ones, unknown=""):
    layout = namer.federation.layout
    raised, hidden = (mask_of(map(layout.position, text.split())) for text in (ones, unknown))
    return raised, (1 << len(layout.bits)) - 1 & ~hidden


def named(namer, ones, unknown="", kind=None, ignored=()):
    """The failures in order, with a ? after a probable one."""
    return [
        naming.failure.name + "?" * (naming.seen != naming.signature.present)
        for naming in namer.name(*masks(namer, ones, unknown), kind, ignored)
    ]
