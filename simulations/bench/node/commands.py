"""Each command that works on files, as a whole process."""

import subprocess
from functools import partial

import yaml

from corrobit.times import format_time
from simulations.bench.logs import cpu_seconds
from simulations.bench.node.estate import DIM, LOSS, Estate, is_faulty
from simulations.processes import Processes, command, free_port

_PORTS_A_DETECTOR = 10


def _run(estate: Estate, *words: object) -> float:
    return cpu_seconds(command("vendor_node", *words), estate.folder / "output", estate.folder)


def _on_recordings(words: str, estate: Estate) -> float:
    estate.node_file({"loss": LOSS, "dim": DIM})
    (estate.folder / "all.log").write_bytes(estate.log)
    estate.write("all.csv", ["time,device,component,rx_dbm", estate.rows])
    tickets = (
        f"{it.device}/{it.component},{format_time(it.time)},{format_time(it.time + 30)},dim"
        for it in filter(is_faulty, estate.readings)
    )
    estate.write("tickets.csv", ["scope,start,end,failure", *tickets])
    return _run(estate, *words.split())


def _on_detectors(name: str, estate: Estate) -> float:
    detectors = {
        f"alarm-{bit}": {
            "bit": bit,
            "log": rf"ALARM-{bit} on (?P<component>\S+)",
            "tests": [{"line": f"ALARM-{bit} on p0", "component": "p0", "expect": 1}],
        }
        for bit in range(estate.size // _PORTS_A_DETECTOR)
    }
    return _run(estate, name, estate.node_file(detectors))


def _on_state(name: str, estate: Estate) -> float:
    """That of a node which has run, and had a result for each port."""
    if not (printed := estate.folder / "incident").exists():
        printed.write_text(_incident(estate))
    return _run(estate, name, "state.yaml", *[printed.read_text()] * (name == "explain"))


def _incident(estate: Estate) -> str:
    federation = {
        "name": "bench",
        "vendors": {"bench": {"bits": 1}},
        "scopes": estate.scopes,
        "failures": {"dark": {"id": 1, "signatures": {"present": ["bench.0"]}}},
        "listen": (listen := f"127.0.0.1:{free_port()}"),
        "http": f"127.0.0.1:{free_port()}",
    }
    estate.write("federation.yaml", [yaml.dump(federation, Dumper=yaml.CSafeDumper)])
    subprocess.run(command("coordinator", "init", estate.folder), check=True, capture_output=True)
    estate.write("dark.log", (f"<27>1 - {d} almd - - - LOS port={p}" for d, p in estate.ports))
    live = {"coordinator": listen, "state": "node", "sources": [{"file": "dark.log"}]}
    file = estate.node_file({"loss": LOSS}, **live).rename(estate.folder / "state.yaml")
    with Processes.within(estate.folder) as processes:
        processes.coordinator(estate.folder)
        node = processes.node(file)
        processes.wait_for(lambda: node.stdout.read_bytes().count(b"\n") >= estate.size)
        return str(node.printed()[0]["incident"])


_FIT = "--readings all.csv --tickets tickets.csv --metric rx_dbm --output dim"

JOBS = {
    "parse": partial(_on_recordings, "parse all.log"),
    "parse --json": partial(_on_recordings, "parse all.log --json"),
    "discover": partial(_on_recordings, "discover all.log"),
    "run --dry-run --log": partial(_on_recordings, "run node.yaml --dry-run --log all.log"),
    "run --dry-run --readings": partial(
        _on_recordings, "run node.yaml --dry-run --readings all.csv"
    ),
    "fit": partial(_on_recordings, f"fit node.yaml {_FIT}"),
    "check": partial(_on_detectors, "check"),
    "test": partial(_on_detectors, "test"),
    "explain": partial(_on_state, "explain"),
    "disclosure": partial(_on_state, "disclosure"),
}
