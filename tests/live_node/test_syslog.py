"""Syslog from the real `logger` and rsyslog, and past the limits."""

import asyncio
import signal
import socket
import ssl
from contextlib import suppress

from tests.live_node.rig import append, line
from tests.support import free_port, run
from vendor_node.sources import syslog
from vendor_node.syslog import MAX_LINE_BYTES


def listen(node, scheme, **options):
    port = free_port(socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM)
    node.write(sources=[{"syslog": f"{scheme}://127.0.0.1:{port}", **options}])
    return port


def certificates(coordinator, name):
    files = {"certificate": f"{name}.crt", "key": f"{name}.key", "authority": "authority.crt"}
    return {role: str(coordinator.folder / "certs" / file) for role, file in files.items()}


def test_logger_in_each_format_and_framing(new_node):
    node, tcp = new_node(ports=6), free_port()
    node.write(sources=[*node.settings["sources"], {"syslog": f"tcp://127.0.0.1:{tcp}"}])
    # logger writes this machine's name, which the inventory lacks, so the address must tell.
    rows = [f"opt1,p{port},{scope},127.0.0.1" for port, scope in enumerate(node.scopes)]
    (node.folder / "ports.csv").write_text("\n".join(["device,component,scope,address", *rows]))
    node.connect()
    ways = [("-d", "-P", node.udp), ("-T", "-P", tcp), ("-T", "--octet-count", "-P", tcp)]
    senders = [(form, *way) for form in ("--rfc3164", "--rfc5424") for way in ways]
    for port, options in enumerate(senders):
        run("logger", "-n", "127.0.0.1", *options, f"RAISE LOS port=p{port}")
    node.settled({port: [0] for port in range(6)})
    assert node.status()["counters"]["unparsed"] == 0


def test_rsyslog_forwards_over_mutual_tls_and_strangers_cannot(new_node, peer, coordinator):
    node = new_node()
    port = listen(node, "tls", **certificates(coordinator, "coordinator"))
    node.connect()

    stranger = ssl.create_default_context(cafile=coordinator.folder / "certs" / "authority.crt")
    plain = socket.create_connection(("127.0.0.1", port))
    with stranger.wrap_socket(plain, server_hostname="localhost") as sender, suppress(OSError):
        sender.sendall(line("RAISE LOS port=p1").encode())
        sender.recv(1)

    ours, relay = certificates(coordinator, "power"), node.folder / "relay.log"
    append(relay, "RAISE LOS port=p0\n")
    (node.folder / "rsyslog.conf").write_text(f"""
        global(workDirectory="{node.folder}" localHostname="opt1"
            defaultNetstreamDriverCAFile="{ours["authority"]}"
            defaultNetstreamDriverCertFile="{ours["certificate"]}"
            defaultNetstreamDriverKeyFile="{ours["key"]}")
        module(load="imfile")
        input(type="imfile" file="{relay}" tag="alm:")
        action(type="omfwd" target="127.0.0.1" port="{port}" protocol="tcp"
            TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format"
            StreamDriver="gtls" StreamDriverMode="1" StreamDriverAuthMode="x509/certvalid")
    """)
    peer("rsyslogd", "-n", "-f", node.folder / "rsyslog.conf", "-i", node.folder / "rsyslog.pid")
    node.settled({0: [0]})
    node.until(lambda: node.status()["sources"][0]["lost"] == {"failed TLS handshake": 1})


def test_an_endless_line_is_cut_and_counted_and_the_next_is_read(new_node):
    node = new_node()
    port = listen(node, "tcp")
    node.connect()
    with socket.create_connection(("127.0.0.1", port)) as sender:
        sender.sendall(b"x" * MAX_LINE_BYTES * 100 + b"\n" + line("RAISE LOS port=p0").encode())
    node.settled({0: [0]})
    assert node.status()["sources"][0]["lost"]["line too long"] >= 1


def test_datagrams_that_overflow_the_buffer_are_counted(new_node):
    node = new_node().connect()
    node.child.send_signal(signal.SIGSTOP)
    node.syslog(*["x" * 30_000] * 3000)
    node.child.send_signal(signal.SIGCONT)

    def accounted():
        source = node.status()["sources"][0]
        return source["received"] + source["lost"].get("receive buffer full", 0)

    node.until(lambda: accounted() == 3000)
    assert "receive buffer full" in node.command("status").stdout
    assert "input was lost" in node.log


async def test_connections_past_the_limit_are_closed_and_counted(outlet, monkeypatch):
    monkeypatch.setattr(syslog, "MAX_CONNECTIONS", 2)
    port = free_port()
    async with outlet.running(syslog.Syslog(syslog=f"tcp://127.0.0.1:{port}")):
        ends = [await asyncio.open_connection("127.0.0.1", port) for _ in range(3)]
        assert await ends[2][0].read() == b""
        ends[0][1].write(b"still heard\n")
        await outlet.until(lambda: outlet.text == b"still heard\n")
        for _, writer in ends:
            writer.close()
    assert +outlet.losses == {"too many connections": 1}
