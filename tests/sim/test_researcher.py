"""Runs docs/researcher.md outside the checkout, and holds its output against what it shows."""

import os
import re
import sys

from tests.support import BIN, ROOT, run

GUIDE = (ROOT / "docs/researcher.md").read_text()


def test_the_guide_prints_what_it_shows(tmp_path):
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    steps = re.findall(r"```(python|sh)\n(.*?)```\n\n```text\n(.*?)```", GUIDE, re.DOTALL)
    assert len(steps) == GUIDE.count("```") / 4 == 3
    for language, code, shown in steps:
        assert code.count("\n") < 30
        command = ("bash", "-ec") if language == "sh" else (sys.executable, "-c")
        assert run(*command, code, cwd=tmp_path, env=env).stdout.endswith(shown)
