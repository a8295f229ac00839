"""Answers a running node's questions, a line of JSON each way, until the node hangs up.

Reading a large history takes a second, which in the node's own process would stall its detectors.
"""

import json
import signal
import sys
from functools import lru_cache
from pathlib import Path

from corrobit.errors import InputError
from vendor_node.advice.adviser import Adviser
from vendor_node.advice.cases import Question
from vendor_node.advice.history import read_history


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for line in sys.stdin:
        name, *question = json.loads(line)
        try:
            stat = Path(name).stat()
            found = _load(Path(name), (stat.st_ino, stat.st_mtime_ns, stat.st_size))
        except OSError as error:
            found = f"{name}: cannot be read: {error.strerror}. Check the path."
        answer = found if isinstance(found, str) else found.advise(Question(*question)).as_json()
        print(json.dumps(answer), flush=True)


@lru_cache(1)
def _load(path: Path, version: object) -> Adviser | str:
    """An adviser, or why there is none. Either stands until the file has another `version`."""
    try:
        return Adviser(read_history(path))
    except InputError as error:
        return str(error)


if __name__ == "__main__":
    main()
