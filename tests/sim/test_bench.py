import json

import pytest

from corrobit.errors import UnavailableError
from simulations.bench import inference, offline
from simulations.commands import bench


def test_all_goes_on_past_a_missing_peer_and_prints_one_object(monkeypatch, capfd):
    monkeypatch.setattr(bench, "NAMES", ["logs", "inference"])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnavailableError, match="not measured: logs"):
        bench.bench("all", quick=True, as_json=True)
    printed = capfd.readouterr()
    assert "apt install sec" in printed.err
    cases = json.loads(printed.out)
    assert all(name.startswith("inference: ") for name in cases)
    for known in inference.KNOWN:
        assert 0.7 <= cases[f"inference: of those had failed, {known}"]["baseline"] <= 0.9


def test_offline_runs_every_command_to_a_good_end():
    assert len(offline.run(seed=0, quick=True)) == len(offline.COMMANDS) + 3
