"""Saving, loading, and when a model is trained again."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch

from coordinator import Classifier, PaperSettings, Rates
from coordinator.classifier import recipe
from coordinator.classifier.descent import Descent
from coordinator.classifier.namer import Namer
from coordinator.classifier.progress import bars
from corrobit.errors import InputError
from corrobit.pace import Pace
from tests.classifier.federations import federation, named

SIGNATURES = [[1, 1, 1, 0, 0], [0, 0, 1, 1, 1]]
FAILURES = {"x": "a.0 a.1 b.0", "y": "b.1 c.0"}


@pytest.mark.parametrize(
    "mode",
    [
        {},
        {"exact": True},
        {"exclusive": True, "rates": Rates(0.2, [[0.1], [0.3]])},
        {"paper": PaperSettings(samples=200, epochs=3)},
    ],
    ids=["default", "exact", "exclusive", "paper"],
)
def test_the_same_seed_gives_the_same_file_and_it_loads_as_it_was(tmp_path, mode):
    for name in "first", "second":
        model = Classifier.train(SIGNATURES, [2, 3], seed=5, **mode)
        model.save(tmp_path / name)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    ones, known = np.random.default_rng(0).random((2, 200, 5)) < 0.7
    loaded = Classifier.load(tmp_path / "first")
    assert (loaded.probabilities(ones, known) == model.probabilities(ones, known)).all()
    assert loaded.recipe.hash == model.recipe.hash


def trains(models, failures=FAILURES, rates=None, **more):
    stages = []
    made = federation(failures, **more)
    namer = Namer.for_federation(made, models, rates=rates, progress=lambda *it: stages.append(it))
    assert named(namer, "b.1 c.0") == ["y"]
    return bool(stages)


def test_only_new_signatures_or_noise_train_again(tmp_path):
    assert trains(tmp_path)
    assert not trains(tmp_path)
    assert not trains(tmp_path, priorities={"weights": {"x": 3}}, settle=1)
    assert trains(tmp_path, FAILURES | {"x": "a.0 a.1 b.0 !c.3"})
    assert trains(tmp_path, noise={"lost": 0.2})
    assert trains(tmp_path, rates=Rates(0.3, 0.01))


def test_a_damaged_model_is_refused_and_trained_again(tmp_path):
    trains(tmp_path)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in whole[:-1] + bytes([whole[-1] ^ 1]), whole[:100]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="Train the model again"):
            Classifier.load(path)
    assert trains(tmp_path)
    assert path.read_bytes() == whole


def test_a_folder_that_cannot_be_written_does_not_stop_naming(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert trains(tmp_path / "file" / "models")
    assert "was not saved" in caplog.text


def test_other_files_and_formats_are_refused(tmp_path, monkeypatch):
    safetensors.numpy.save_file({"weights": np.zeros(3)}, tmp_path / "other")
    with pytest.raises(InputError, match="is not a Corrobit model"):
        Classifier.load(tmp_path / "other")
    with pytest.raises(InputError, match="cannot be read"):
        Classifier.load(tmp_path / "missing")
    Classifier.train(SIGNATURES, exact=True).save(tmp_path / "old")
    monkeypatch.setattr(recipe, "FORMAT", recipe.FORMAT + 1)
    with pytest.raises(InputError, match="has format"):
        Classifier.load(tmp_path / "old")


def test_serving_needs_no_torch(tmp_path):
    Classifier.train(SIGNATURES).save(tmp_path / "new/model")
    script = (
        "import sys, coordinator\n"
        "print(coordinator.Classifier.load('new/model').predict([[1, 1, 0, 0, 0]]).tolist())\n"
        "print('torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "[[True, False]]\nFalse\n"


def test_training_leaves_torch_as_it_found_it():
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    Classifier.train(SIGNATURES)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_descent_is_adam():
    random = np.random.default_rng(0)
    descent = Descent([4, 5, 3], random, epsilon=1e-12)
    theirs = [torch.tensor(it, requires_grad=True) for layer in descent.layers() for it in layer]
    adam = torch.optim.Adam(theirs, lr=0.01, eps=1e-12)
    for _ in range(20):
        inputs, labels = random.normal(size=(16, 4)).astype("f"), random.integers(3, size=16)
        descent.step(inputs, labels, 0.01)
        adam.zero_grad()
        logits = (torch.tensor(inputs) @ theirs[0] + theirs[1]).relu() @ theirs[2] + theirs[3]
        torch.nn.functional.cross_entropy(logits, torch.tensor(labels)).backward()
        adam.step()
    for ours, reference in zip([it for ab in descent.layers() for it in ab], theirs, strict=True):
        assert ours == pytest.approx(reference.detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("is_long", [False, True])
def test_only_long_training_shows_progress(monkeypatch, capsys, is_long):
    monkeypatch.setattr(Pace, "is_due", lambda _: is_long)
    with bars() as progress:
        Classifier.train(SIGNATURES, progress=progress)
    printed = capsys.readouterr()
    assert not printed.out and ("training" in printed.err) == is_long
