"""Nothing private reaches the coordinator: not on the wire, on its disk or in its logs."""

import contextlib
import socket
import socketserver
import threading
import urllib.request

from corrobit.address import Address
from tests.service.rig import SPAN

MARKER = "zq7secret"


class Tap(socketserver.ThreadingTCPServer):
    """A relay that keeps every byte that goes to the coordinator."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.recorded = Address.parse(target), bytearray()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, node, _):
        def relay(source, sink, kept):
            with contextlib.suppress(OSError):
                while data := source.recv(65536):
                    kept += data
                    sink.sendall(data)

        with socket.create_connection(self.target) as coordinator:
            threading.Thread(
                target=relay, args=[coordinator, node, bytearray()], daemon=True
            ).start()
            relay(node, coordinator, self.recorded)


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
    with Tap(rig.address) as tap:
        rig.start_nodes(
            "router",
            options=["--plaintext"],
            coordinator=f"127.0.0.1:{tap.server_address[1]}",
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
        tap.shutdown()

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
