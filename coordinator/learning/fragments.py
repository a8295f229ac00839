"""Joining the vendors' fragments into signatures. A fragment changes only its own vendor's bits."""

from collections.abc import Sequence
from pathlib import Path

from coordinator.federation import Federation
from coordinator.learning.revision import Revision
from corrobit.errors import InputError
from corrobit.fragments import Fragment, Fragments
from corrobit.text import suggest


def read(federation: Federation, paths: Sequence[Path]) -> list[Fragments]:
    """Each vendor's file, checked against the federation, in the order given."""
    layout, ids = federation.layout, {it.id for it in federation.settings.failures.values()}
    files: dict[str, Fragments] = {}
    for path in paths:
        file, document = Fragments.read(path)
        if (vendor := file.vendor) not in layout.widths:
            message = f'"{vendor}" is no vendor. {suggest(vendor, layout.widths)}'
            raise document.error(["vendor"], message)
        if files.setdefault(vendor, file) is not file:
            raise document.error(["vendor"], f"is a second file from {vendor}. Give only one.")
        for id, fragment in file.failures.items():
            try:
                if id not in ids:
                    raise InputError(
                        f"no failure has the id {id}. Ask {vendor} to correct it, "
                        "or add the failure with `signatures: {present: awaited}`."
                    )
                for number in (*fragment.present, *fragment.absent):
                    layout.position(f"{vendor}.{number}")
            except InputError as error:
                raise document.error(["failures", id], str(error)) from None
    return list(files.values())


def merge(federation: Federation, files: Sequence[Fragments]) -> list[Revision]:
    """What changes in the first signature of each failure. Ids that a file leaves out stay."""
    revisions = []
    for failure in sorted(federation.declared.values(), key=lambda it: it.id):
        revision = Revision.of(federation, failure)
        for file in files:
            if failure.id in file.failures:
                revision = _joined(revision, file.vendor, file.failures[failure.id])
        if failure.signatures and not revision.present:
            raise InputError(
                f"these fragments leave {failure.name} with no bit. "
                "Merge another vendor's with them, or remove the failure."
            )
        if revision.reasons:
            revisions.append(revision)
    return revisions


def _joined(revision: Revision, vendor: str, fragment: Fragment) -> Revision:
    """The vendor's bits take the places that its bits had, since their order may matter."""
    for key in ("present", "absent"):
        old: tuple[str, ...] = getattr(revision, key)
        new = [f"{vendor}.{number}" for number in dict.fromkeys(getattr(fragment, key))]
        places = [at for at, bit in enumerate(old) if bit.rpartition(".")[0] == vendor]
        had = [old[at] for at in places]
        if had == new or (key == "absent" and set(had) == set(new)):
            continue
        slots = [[bit] for bit in old] + [[]]
        places = places or [len(old)]
        for number, at in enumerate(places):
            slots[at] = new[number:] if at == places[-1] else new[number : number + 1]
        verb = "sets" if key == "present" else "is ruled out by"
        reason = f"{vendor} says that it {verb} {', '.join(new) or 'none of its bits'}"
        reason += f", not {', '.join(had)}" if had else ""
        revision = revision.having(key, (bit for slot in slots for bit in slot), reason)
    return revision
