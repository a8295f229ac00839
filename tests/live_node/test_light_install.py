"""The node's own wheel, in an environment that has only what that wheel asks for."""

import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.advice.conftest import HISTORY
from tests.live_node.rig import append

ROOT = Path(__file__).parents[2]
WHOLE, LIGHT = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, ROOT / "packaging" / "node")
)


def closure(requirements):
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield (distribution := metadata.distribution(requirement.name))
            yield from closure(distribution.requires or ())


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Dependencies are linked in from this installation, so that no index is needed."""
    folder = tmp_path_factory.mktemp("light")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT / "packaging" / "node", check=True, capture_output=True)
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for distribution in closure(metadata.Distribution.at(next(site.glob("*-info"))).requires):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(distribution.locate_file(top))
    return folder / "bin" / "python"


def test_it_asks_for_the_same_versions_as_the_whole():
    assert set(LIGHT["dependencies"]) < set(WHOLE["dependencies"])
    assert LIGHT["optional-dependencies"].items() <= WHOLE["optional-dependencies"].items()


def test_it_runs_a_node_without_the_coordinators_libraries(python, new_node):
    absent = "['torch', 'flwr', 'numpy', 'coordinator', 'sqlalchemy']"
    probe = f"from importlib.util import find_spec; assert not any(map(find_spec, {absent}))"
    subprocess.run([python, "-I", "-c", probe], check=True)

    node = new_node(history="cases.csv")
    append(node.folder / "cases.csv", HISTORY)
    node.write(sources=[*node.settings["sources"], {"readings": "optics.csv"}])
    append(node.folder / "optics.csv", "time,device,rx_dbm\n")
    node.command_line[:1] = [python, "-I", "-m", "vendor_node"]
    node.connect().syslog("RAISE LOS port=p0")
    assert node.results(1)[0]["meaning"] == "Fibre cut"
    assert node.results(1)[0]["advice"]["steps"]
    advise = [python, "-I", "-m", "vendor_node", "advise", node.file]
    assert b"LESE_3" in subprocess.check_output([*advise, "--evaluate"])
    refusal = subprocess.run([*advise, "--evaluate", "--base", "."], capture_output=True).stderr
    assert b"[language]" in refusal

    node.reload(sources=[{"traps": "udp://127.0.0.1:0", "community": "lab"}])
    assert "pip install './packaging/node[snmp]'" in node.status()["reload_error"]
