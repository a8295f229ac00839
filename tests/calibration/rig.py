"""A timeline whose entries reach a real store."""

from coordinator.engine import entries
from coordinator.learning.backtest import backtest
from coordinator.learning.history import History
from coordinator.store import Store, Transaction, rows
from tests.engine.timeline import FAILURES, START, Timeline, federation, namer

DAY = 86_400


class Stored(Timeline):
    def __init__(self, folder, **settings):
        self.folder, self.store, self._position = folder, Store(folder), 0
        self._next = Transaction()
        self._journal(entries.Adopted(START, federation(**settings).to_json()))
        self._settings = settings
        super().__init__(**settings)

    def set(self, *args, **options):
        self.world.journal = self._journal
        return super().set(*args, **options)

    def pulse(self, seconds, scope, *bits, lasting=100):
        return self.at(seconds).set(scope, *bits).at(seconds + lasting).clear(scope, *bits)

    def _journal(self, entry):
        self._position += 1
        self._next.journal.append(rows.of_entry(self._position, entry))

    def save(self, keeping=1000 * DAY):
        """As the recorder does each hour: a checkpoint, and then retention."""
        self.tell(entries.Entry)
        self._next.incidents = [rows.of_incident(*it) for it in self.world._incidents.values()]
        self._next.checkpoint = [
            {"scope": scope, "record": rows.dumps(record)}
            for scope, record in self.world.engine.checkpoint(whole=True)
        ]
        self._next.marks = [{"name": "checkpointed", "value": str(self._position)}]
        self.store.write(self._next)
        self._next = Transaction()
        self.store.expire(self.now - keeping)
        return self

    def backtest(self, since=-START, **failures):
        """Under the same federation, but for these failures. None removes one."""
        changed = {name: it for name, it in (FAILURES | failures).items() if it}
        with History.open(self.folder, START + since) as history:
            after = federation(**self._settings | {"failures": changed})
            return backtest(history, namer(history.federation()), namer(after))
