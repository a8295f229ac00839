"""Nothing private reaches the coordinator: not on the wire, on its disk or in its logs."""

import urllib.request

from corrobit.address import Address
from simulations.chaos.proxy import Proxy
from tests.service.rig import SPAN

MARKER = "zq7secret"


def test_no_marker_in_a_vendors_logs_hosts_detectors_decode_table_history_or_advice_leaves(rig):
    rig.serve("--plaintext")
    (rig.folder / f"{MARKER}.csv").write_text(
        f"device,component,scope\n{MARKER}-host,{MARKER}-port,{SPAN}\n"
    )
    (rig.folder / f"{MARKER}-cases.csv").write_text(
        "case,description,step,technique,equipment\n"
        f"{MARKER}-1,{MARKER} meaning,{MARKER} step,{MARKER} technique,{MARKER} equipment\n"
    )
    pattern = f"{MARKER} %s (?P<component>\\S+)"
    with Proxy(Address.parse(rig.address).port) as tap:
        tap.recorded = bytearray()
        rig.start_nodes(
            "router",
            options=["--plaintext"],
            coordinator=f"127.0.0.1:{tap.port}",
            inventory=f"{MARKER}.csv",
            history=f"{MARKER}-cases.csv",
            detectors={
                f"{MARKER}-link": {"bit": 0, "log": pattern % "link"},
                f"{MARKER}-bgp": {"bit": 1, "log": pattern % "bgp"},
            },
            decode={1: {"meaning": f"{MARKER} meaning", "action": f"{MARKER} action"}},
        )
        lines = [
            f"{MARKER}-{host} app: {MARKER} {what} {MARKER}-port"
            for host in ("stranger", "host")
            for what in ("link", "bgp")
        ]
        rig.log([("router", line) for line in lines])
        result = rig.wait_for(lambda: [it for it in rig.nodes["router"].printed() if it["failure"]])
        rig.wait_for(lambda: rig.pager.heard("incident.page"))
        metrics = urllib.request.urlopen(f"{rig.coordinator.contact.url}/metrics").read()
        state = [file.read_bytes() for file in (rig.folder / "state").glob("corrobit.db*")]
        rig.nodes["router"].stop()
        rig.coordinator.process.stop()

    assert result[0]["meaning"] == f"{MARKER} meaning"
    assert result[0]["advice"]["steps"][0]["equipment"] == f"{MARKER} equipment"
    places = {
        "wire": bytes(tap.recorded),
        "store": b"".join(state),
        "log": rig.coordinator.process.logged().encode(),
        "page": rig.pager.requests[0][1],
    }
    for place, content in places.items():
        assert SPAN.encode() in content, f"the {place} was not really recorded"
        assert MARKER.encode() not in content.lower(), place
    assert MARKER.encode() not in metrics
