"""The operator and a vendor edit their files at different times."""

import signal

from coordinator.federation import Scopes
from tests.service.rig import SPAN
from tests.support import run

MAINS = [("power", "s01-pwr1 upsd: MAINS FAIL")]


def standing(rig):
    return [(it["failure"], it["scope"], it["blind"]) for it in rig.named()]


def test_a_vendor_that_is_ahead_of_the_operator_keeps_its_stream(rig):
    inventory = rig.folder / "power-inventory.csv"
    inventory.write_text(inventory.read_text() + "s03-pwr1,,s03\n")
    detectors = {"mains": {"bit": 0, "log": "MAINS FAIL"}, "door": {"bit": 5, "log": "DOOR"}}
    rig.serve().start_nodes("power", detectors=detectors)
    rig.log([*MAINS, ("power", "s03-pwr1 upsd: MAINS FAIL")])
    rig.wait_for(lambda: standing(rig) == [("mains-failure", "s01", False)])
    status = rig.command("status").stdout
    assert "no scope 's03'" in status
    assert "Bit 5 is out of range" in status
    assert f"No node covers 1 of the scopes: {SPAN}" in status
    assert 'detector "door" uses bit 5' in rig.nodes["power"].logged()

    with (rig.folder / "scopes.csv").open("a") as scopes:
        scopes.write("s03,site,\n")
    rig.command("reload")
    rig.wait_for(lambda: ("mains-failure", "s03", False) in standing(rig))
    assert rig.nodes["power"].logged().count("connected to") == 1


def test_moving_equipment_withdraws_its_old_bits_even_across_a_restart(rig):
    rig.serve().start_nodes("power")
    rig.log(MAINS)
    rig.wait_for(lambda: standing(rig) == [("mains-failure", "s01", False)])
    inventory = rig.folder / "power-inventory.csv"
    inventory.write_text("device,component,scope\ns01-pwr1,,s02\n")
    rig.nodes["power"].child.send_signal(signal.SIGHUP)
    rig.wait_for(lambda: standing(rig) == [("mains-failure", "s02", False)])

    rig.nodes["power"].stop(signal.SIGKILL)
    inventory.write_text("device,component,scope\nanother,,s01\n")
    rig.start_nodes("power")
    rig.wait_for(lambda: standing(rig) == [])


def test_a_revised_bit_is_unknown_until_the_operator_accepts_it(rig):
    rig.serve().start_nodes("power")
    rig.log(MAINS)
    rig.wait_for(lambda: standing(rig) == [("mains-failure", "s01", False)])
    rig.edit("power", revisions={0: 2})
    rig.nodes["power"].child.send_signal(signal.SIGHUP)
    rig.wait_for(lambda: standing(rig) == [("mains-failure", "s01", True)])
    rig.log([("power", "s02-pwr1 upsd: MAINS FAIL"), ("power", "s02-pwr1 upsd: LOW BATTERY")])
    rig.wait_for(lambda: [it for it in rig.coordinator.incidents() if it["scope"] == "s02"])
    assert len(rig.named()) == 1
    assert "`revisions: {0: 2}`" in rig.command("status").stdout

    vendors = {"optical": {"bits": 4}, "router": {"bits": 8}}
    rig.edit("federation", vendors=vendors | {"power": {"bits": 2, "revisions": {0: 2}}})
    rig.command("reload")
    expected = [("site-dark", "s02", False), ("mains-failure", "s01", False)]
    rig.wait_for(lambda: standing(rig) == expected)


def test_netbox_exports_become_scopes_and_inventories(tmp_path):
    exports = {
        "sites": "Name,Status,ID,Latitude,Longitude\nBad Tölz,Active,1,47.76,11.56\n",
        "devices": "Name,Status,Site,Role,Manufacturer,ID\n"
        "r1,Active,Bad Tölz,Router,Acme Routers,1\n"
        "o1,Active,Ulm,DWDM,Lumen & Co.,2\n"
        "spare,Inventory,Ulm,Router,Acme Routers,3\n"
        ",Active,Ulm,Panel,Acme Routers,4\n",
        "cables": "ID,Label,Termination A,Termination B,Status,Device A,Device B\n"
        '7,=west,et-0/0/0 (uplink),"tx1,rx1",Connected,r1,o1\n'
        "8,,et-0/0/1,C-17: Termination Z,Connected,r1,\n"
        "9,,et-0/0/2,tx2,Planned,r1,o1\n",
    }
    for name, text in exports.items():
        (tmp_path / name).write_text(text)
    command = ["corrobit", "netbox", "out", *(f"--{name}={name}" for name in exports)]
    run(*command, cwd=tmp_path)
    scopes = Scopes.read(tmp_path / "out/scopes.csv")
    assert list(scopes) == ["Bad-Tölz", "Bad-Tölz/r1", "Ulm", "Ulm/o1", "cable-7", "cable-8"]
    assert scopes.upstream("cable-7") == ["cable-7", "Bad-Tölz/r1", "Ulm/o1", "Bad-Tölz", "Ulm"]
    assert (scopes["Bad-Tölz"].latitude, dict(scopes["cable-7"].extra)["label"]) == (
        47.76,
        "'=west",
    )
    assert (tmp_path / "out/lumen-co-inventory.csv").read_text().split()[1:] == [
        "o1,,Ulm/o1",
        "o1,tx1,cable-7",
        "o1,rx1,cable-7",
    ]
    assert "r1,et-0/0/0,cable-7" in (tmp_path / "out/acme-routers-inventory.csv").read_text()
    assert "--force" in run(*command, cwd=tmp_path, code=2).stderr
