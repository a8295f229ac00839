"""The demo as a user gets it: installed, and outside the checkout."""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import program, run

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_copy(tmp_path, source):
    git = program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone")
    clone = tmp_path / "clone"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    target = f"git+file://{clone}"
    if source == "git":
        who = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "All"]):
            subprocess.run([git, *step], cwd=clone, check=True)
    else:
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, clone], check=True)
        (target,) = tmp_path.glob("*.whl")

    # The libraries are borrowed by path, which leaves out the editable install of the checkout.
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    subprocess.run(
        [*pip, "install", *offline, "--target", packages, "--upgrade", target], check=True
    )
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(clone)
    python, script = tmp_path / "env/bin/python", packages / "bin/corrobit-sim"
    where = [python, "-c", "import simulations; print(simulations.__file__)"]
    assert str(packages) in subprocess.check_output(where, cwd=tmp_path, text=True)

    screen = subprocess.check_output([python, script, "demo"], cwd=tmp_path, text=True)
    rows = dict(re.findall(r"(?m)^\d[\d. ]+\.\d +([01]{3}) +([a-z].*)$", screen))
    assert "leopard-in-the-city ALARM" in rows.pop("101")
    assert "leopard-in-the-jungle  " in rows.pop("110")
    assert ["no known failure" in row for row in rows.values()] == [True] * 6
    assert "Clear the streets" in screen


def test_an_interrupted_demo_leaves_nothing_behind(tmp_path):
    with subprocess.Popen(
        [program("corrobit-sim"), "demo"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as demo:
        next(line for line in demo.stderr if "starting three nodes" in line)
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.stderr.read()
    assert demo.returncode != 0
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)
    assert not list(tmp_path.glob("corrobit-*"))
