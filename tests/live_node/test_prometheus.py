"""The real node_exporter as an endpoint, and the real Alertmanager as a sender of webhooks."""

import json
import urllib.error
import urllib.request
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests.support import free_port
from vendor_node.sources.prometheus import Prometheus

HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(url, body, **headers):
    headers["Content-Type"] = "application/json"
    with HTTP.open(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return response.status


@pytest.fixture
def exporter(peer, tmp_path):
    address = f"127.0.0.1:{free_port()}"

    def publish(**levels):
        rows = [f'rx_dbm{{box="opt1",port="{port}"}} {it}\n' for port, it in levels.items()]
        (tmp_path / "next").write_text("".join(rows))
        (tmp_path / "next").replace(tmp_path / "optics.prom")

    options = ["--collector.disable-defaults", "--collector.textfile"]
    options += [f"--collector.textfile.directory={tmp_path}", f"--web.listen-address={address}"]
    publish(p0=-40, p1=-3)
    process = peer("prometheus-node-exporter", *options)
    process.says("Listening on")
    process.publish = publish
    process.source = {
        "prometheus": f"http://{address}/metrics",
        "device_label": "box",
        "every": 0.1,
    }
    return process


async def test_indented_lines_and_a_label_that_is_not_utf_8_cost_no_series(outlet):
    async def page(request):
        return web.Response(body=b'other{name="\xff"} 1\n\t rx_dbm{port="p0"} -3\n')

    outlet.metrics = frozenset(["rx_dbm"])
    async with RawTestServer(page) as server:
        source = Prometheus(prometheus=str(server.make_url("/")), device="opt1")
        async with outlet.running(source):
            await outlet.until(lambda: "opt1" in outlet.problems)
    assert outlet.values == {("opt1", "p0", "rx_dbm"): -3}


def test_a_dead_exporter_and_a_vanished_series_are_unknown_and_come_back(exporter, new_node):
    node = new_node(sources=[exporter.source]).connect()
    node.sends(0, 1, [1])
    exporter.kill()
    node.sends(0, 1, [1, "unknown"])
    exporter.publish(p0=-2, p1=-3)
    exporter.start()
    node.sends(0, 1, [1, "unknown", 0])
    exporter.publish(p0=-2)
    node.sends(1, 1, [0, "unknown", 0, "unknown"])
    exporter.publish(p0=-2, p1=-50)
    node.settled({1: [1]})


def test_what_stopped_while_the_node_was_away_does_not_keep_its_value(exporter, new_node):
    node = new_node(sources=[exporter.source]).connect()
    node.settled({0: [1]})
    node.stop()
    exporter.publish(p1=-50)
    node.connect().settled({1: [1]})
    node.stop()
    exporter.kill()
    node.connect().settled({})
    assert list(node.status()["sources"][0]["devices_down"]) == ["opt1"]


def test_alertmanager_fires_and_resolves_a_bit(new_node, peer, tmp_path):
    ours, theirs = f"http://127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    link = {"bit": 0, "log": r"^firing alertname=LinkDown .*port=(?P<component>\S+)"}
    link["clear"] = link["log"].replace("firing", "resolved")
    source = {"alertmanager": ours, "token": "sesame"}
    node = new_node(sources=[source], detectors={"link": link}).connect()
    hook = {"url": ours, "http_config": {"authorization": {"credentials": "sesame"}}}
    route = {"receiver": "node", "group_by": ["..."], "group_wait": "0s", "group_interval": "200ms"}
    config = {"route": route, "receivers": [{"name": "node", "webhook_configs": [hook]}]}
    (tmp_path / "alertmanager.yml").write_text(yaml.safe_dump(config))
    options = [f"--config.file={tmp_path}/alertmanager.yml", f"--storage.path={tmp_path}"]
    options += [f"--web.listen-address={theirs}", "--cluster.listen-address="]
    alertmanager = peer("prometheus-alertmanager", *options)
    alert = {"labels": {"alertname": "LinkDown", "instance": "opt1:9116", "port": "p1"}}

    def accepted():
        with suppress(urllib.error.URLError):
            return post(f"http://{theirs}/api/v2/alerts", [alert])

    alertmanager.until(accepted)
    node.settled({1: [0]})
    alert["endsAt"] = datetime.now(UTC).isoformat()
    assert accepted()
    node.settled({})

    with pytest.raises(urllib.error.HTTPError, match="401"):
        post(ours, {"alerts": []})
    with pytest.raises(urllib.error.HTTPError, match="400"):
        post(ours, {"alerts": "none"}, Authorization="Bearer sesame")
    assert node.status()["sources"][0]["lost"] == {"wrong token": 1, "not a notification": 1}
