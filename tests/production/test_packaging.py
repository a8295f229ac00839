"""The systemd units and the alert rules, by their own programs' checks."""

import re
import urllib.request
from pathlib import Path

import yaml

from tests.support import BIN, free_port, run

PACKAGING = Path(__file__).parents[2] / "packaging"
RULES = PACKAGING / "prometheus/rules.yml"


def test_systemd_finds_no_fault_in_the_units(tmp_path):
    for unit in (PACKAGING / "systemd").iterdir():
        copy = tmp_path / unit.name.replace("@", "@optical")
        copy.write_text(unit.read_text().replace("/opt/corrobit/bin", str(BIN)))
        done = run("systemd-analyze", "verify", copy)
        assert "corrobit" not in done.stdout + done.stderr


def test_the_alert_for_no_active_replica_fires_only_when_there_is_none(tmp_path):
    def case(first, second, alerts):
        series = [
            {"series": f'corrobit_active{{job="corrobit",instance="{name}"}}', "values": values}
            for name, values in (("a", first), ("b", second))
        ]
        check = {"eval_time": "4m", "alertname": "CorrobitNoneActive", "exp_alerts": alerts}
        return {"interval": "1m", "input_series": series, "alert_rule_test": [check]}

    rule = yaml.safe_load(RULES.read_text())["groups"][0]["rules"][0]
    firing = {"exp_labels": rule["labels"], "exp_annotations": rule["annotations"]}
    tests = [case("1 1 stale", "0 0 1 1 1", []), case("1 1 stale", "0 0 0 0 0", [firing])]
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": tests}))
    run("promtool", "check", "rules", RULES)
    run("promtool", "test", "rules", tmp_path / "test.yml")


def test_the_rules_name_only_metrics_that_exist(rig):
    rig.serve().start_nodes("power", metrics=(address := f"127.0.0.1:{free_port()}"))
    urls = rig.coordinator.contact.url, f"http://{address}"
    served = "".join(urllib.request.urlopen(f"{url}/metrics").read().decode() for url in urls)
    names = set(re.findall(r"corrobit_\w+", RULES.read_text()))
    assert names <= set(re.findall(r"# TYPE (\w+)", served))
