import pytest

from corrobit.errors import InputError
from vendor_node.inventory import Inventory

TEXT = """Ports of the metro ring

Device;Component;Scope;Aliases;Component aliases
R1;;s1;r1.example.net 2001:DB8::1 192.0.2.1;
r1;ge-0/0/1.*;span-a
r1;Ethernet2;span-b s1/slot0;;Et2
shelf;;s2
leaf?;65021;leaf1
ups.example.net;;s3
fan.paris;;s4
fan.london;;s5
*.lab.example.net;;lab
"""


@pytest.fixture
def read(tmp_path):
    def read(text=TEXT):
        (tmp_path / "ports.csv").write_text(text)
        return Inventory.read(tmp_path / "ports.csv")

    return read


@pytest.mark.parametrize(
    ("device", "sender", "component", "scopes"),
    [
        ("r1", "", "", ("s1",)),
        ("R1.Example.Net", "", "ge-0/0/1.100", ("span-a",)),
        ("r1", "", "ge-0/0/10.0", ()),
        ("r1", "", "et2", ("span-b", "s1/slot0")),
        ("2001:db8:0::1", "", "", ("s1",)),
        ("localhost", "::ffff:192.0.2.1", "", ("s1",)),
        ("shelf", "192.0.2.1", "", ("s2",)),
        ("stranger", "r1", "", ()),
        ("shelf", "", "any-port", ("s2",)),
        ("leaf7", "", "65021", ("leaf1",)),
        ("leaf7", "", "", ()),
        ("shelf.example.net", "", "", ("s2",)),
        ("leaf7.example.net", "", "65021", ("leaf1",)),
        ("r1.example.org", "", "", ()),
        ("ups", "", "", ("s3",)),
        ("ups.example.org", "", "", ()),
        ("fan", "", "", ()),
        ("192", "", "", ()),
        ("shelf.lab.example.net", "", "", ("lab",)),
    ],
)
def test_names_lead_to_scopes(read, device, sender, component, scopes):
    inventory = read()
    assert inventory.locate(inventory.device(device, sender), component)[1] == scopes


def test_an_alias_is_the_same_component(read):
    assert read().locate("R1", "ET2")[0] == "Ethernet2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("device,ifname,scope\nr1,p0,a\nr1,p1,b\n", 'ports.csv:3: .* Rename "ifname"'),
        ("r1,,s1\n", "ports.csv: has no header"),
        ("device,component,scope\nr1,p1,\n", "ports.csv:2: has no scope"),
        ("device,component,scope\n,p1,s\n", "ports.csv:2: has no device"),
        ("device,scope,alias\nr1,s,x\nr2,s,X\n", 'ports.csv:3: "X" stands for both r1 and r2'),
    ],
)
def test_a_bad_row_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_headings_of_another_tool_are_understood(read):
    inventory = read('Hostname,Interface,Scopes,Note\nr1,p0,"a, b",x\nr1,p1,c,y\n')
    assert inventory.locate("r1", "p0")[1] == ("a", "b")
