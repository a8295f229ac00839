"""A change to one signature, for a person to review."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from coordinator.federation import Failure, Federation
from coordinator.federation.editing import Editor
from coordinator.federation.file import AWAITED


@dataclass(frozen=True, slots=True)
class Revision:
    failure: str
    number: int
    """Which of the failure's signatures."""
    present: tuple[str, ...]
    absent: tuple[str, ...]
    reasons: tuple[str, ...] = ()
    """One for each change. There are none for a signature as it stands."""

    @classmethod
    def of(cls, federation: Federation, failure: Failure, number: int = 0) -> "Revision":
        """The signature as it stands."""
        layout = federation.layout
        if failure.signatures:
            signature = failure.signatures[number]
            present = tuple(layout.bits[position] for position in signature.sequence)
            return cls(failure.name, number, present, tuple(layout.names(signature.absent)))
        written = federation.settings.failures[failure.name].signatures[0].absent
        return cls(failure.name, 0, (), tuple(layout.bits[layout.position(it)] for it in written))

    def having(self, key: str, bits: Iterable[str], reason: str) -> "Revision":
        """With other bits as `present` or `absent`."""
        lists = {"present": self.present, "absent": self.absent, key: tuple(bits)}
        reasons = (*self.reasons, reason)
        return replace(self, present=lists["present"], absent=lists["absent"], reasons=reasons)

    def apply(self, editor: Editor) -> None:
        place: tuple[str | int, ...] = ("failures", self.failure, "signatures")
        if isinstance(editor.get(place), list):
            place += (self.number,)
        editor.set((*place, "present"), list(self.present) or AWAITED)
        if list(self.absent) != (editor.get((*place, "absent")) or []):
            editor.set((*place, "absent"), list(self.absent) or None)
