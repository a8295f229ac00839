from simulations.bench import supervision


def test_a_quick_run_gives_both_cases_and_a_plot(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cases = supervision.run(0, quick=True)
    assert 0 < cases["questions"]["ours"] < cases["questions"]["baseline"] / 10
    assert cases["error"]["ours"] < 0.5
    assert (tmp_path / "supervision.png").read_bytes().startswith(b"\x89PNG")
    printed = capsys.readouterr()
    assert not printed.out
    assert "always healthy" in printed.err
