"""A live node's questions: saving, announcing, listing and answering them."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from sqlite3 import Connection
from typing import Any

from corrobit.errors import InputError
from corrobit.times import format_time
from vendor_node.live.notices import Notice
from vendor_node.live.state import State
from vendor_node.supervision.attendant import Attendant
from vendor_node.supervision.questions import Question, Reply


class Desk:
    def __init__(self, attendants: Mapping[str, Attendant]):
        self._attendants = attendants
        self.announce: Callable[[dict[str, Any]], None] = lambda question: None

    def load(self, db: Connection) -> None:
        for name, attendant in self._attendants.items():
            if saved := State(db).get(f"learned/{name}"):
                attendant.pupil.restore(saved)

    def save(self, db: Connection) -> None:
        """In the state's open transaction, so no question is announced and then forgotten."""
        for name, attendant in self._attendants.items():
            pupil = attendant.pupil
            if pupil.changed:
                State(db).put(f"learned/{name}", pupil.dump())
                for question in pupil.unannounced:
                    self.announce(_shown(name, question))
                pupil.changed, pupil.unannounced = False, []

    def hear_of(self, incidents: Iterable[Notice]) -> None:
        found = {(notice.scope, notice.failure) for notice in incidents}
        for attendant in self._attendants.values():
            attendant.incidents = found

    def questions(self, answered: bool) -> list[dict[str, Any]]:
        """The open ones, or all, oldest first."""
        asked = [
            (name, question)
            for name, attendant in self._attendants.items()
            for question in attendant.pupil.questions.values()
            if answered or question.answer is None
        ]
        return [_shown(*pair) for pair in sorted(asked, key=lambda pair: pair[1].time)]

    def answer(self, question: str, reply: Reply, now: float) -> dict[str, Any]:
        """Returns the question as it stood before."""
        name, _, number = question.strip().rpartition("-")
        names = {it.lower(): it for it in self._attendants}
        attendant = self._attendants.get(name) or self._attendants.get(names.get(name.lower(), ""))
        is_number = number.isdecimal() and len(number) < 20
        found = attendant and is_number and attendant.pupil.questions.get(int(number))
        if not (attendant and found):
            fix = "`corrobit-node questions --all` lists them."
            raise InputError(f"{json.dumps(question[:60])} is no question. {fix}")
        before = _shown(attendant.watch.name, found)
        attendant.answer(found.number, reply, now)
        return before


def _shown(detector: str, question: Question) -> dict[str, Any]:
    fields = asdict(question)
    head = {"question": f"{detector}-{fields.pop('number')}", "detector": detector}
    return head | fields | {"time": format_time(round(question.time))}
