"""The paper's method, with the real distilgpt2."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from corrobit.errors import InputError
from vendor_node.advice import evaluation
from vendor_node.advice.cases import Case, Step
from vendor_node.cli import app

BASE = "distilbert/distilgpt2"
PLANS = {
    "fan is noisy": (Step("Look", "sight", "eye"), Step("Mend", "swap", "fan")),
    "no light": (Step("Test", "trace", "meter"), Step("Mend", "splice", "kit")),
    "card crashed": (Step("Read", "logs", "server"),),
}
CASES = [Case(site, f"{site}: {it}", PLANS[it]) for site in "ABCDE" for it in PLANS]


@pytest.fixture(scope="module")
def language():
    pytest.importorskip("transformers", reason="needs the extra `language`")
    import torch

    from vendor_node.advice import checkpoints, language

    try:
        checkpoints.load(BASE)
    except InputError as error:
        pytest.skip(f"needs {BASE} from Hugging Face: {error}")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # On a busy machine, threads that wait for each other are far slower.
    yield language
    torch.set_num_threads(threads)


def call(*words):
    done = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def test_fine_tuning_beats_the_commonest_plan(language):
    known, later = evaluation.split(CASES)
    methods = evaluation.methods(known, BASE, epochs=7, seed=0)
    scores = {name: it["lese_3"] for name, it in evaluation.evaluate(methods, later).items()}
    assert scores["fine_tuned_greedy"] == 100
    assert scores["fine_tuned"] > scores["commonest"]


def test_requests_to_the_hub_say_nothing_about_this_machine(language):
    from huggingface_hub.utils import build_hf_headers

    assert "torch" not in build_hf_headers()["user-agent"]


def test_even_an_untrained_model_samples_only_known_steps(language):
    model = language.LanguageModel(BASE, CASES)
    plans = [model.plan("<|endoftext|> fan " * (1 + 500 * (not n)), seed=n) for n in range(6)]
    assert all(plans) and len(set(plans)) > 1
    assert {step for plan in plans for step in plan} <= {*sum(PLANS.values(), ())}
    assert model.plan("fan", seed=1) == model.plan("fan", seed=1)
    assert len(model.plan("fan", done=PLANS["card crashed"])) <= 1


def test_a_saved_model_advises_and_a_pickle_is_never_loaded(language, history, cases, tmp_path):
    folder = tmp_path / "model"
    call("fine-tune", "--history", history, "--model", folder, "--epochs", 1)
    assert folder.stat().st_mode & 0o077 == 0
    found = call("advise", "--history", history, "--model", folder, "fan stalled")
    assert found["steps"] and found["cases"][0]["case"] == "T2"
    assert {Step(**it) for it in found["steps"]} <= {it for case in cases for it in case.plan}
    assert not call("advise", "--history", history, "--model", folder, "roof leaking")["steps"]

    import torch

    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="with safetensors weights"):
        language.LanguageModel.tuned(folder, cases)
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="holds no fine-tuned model"):
        language.LanguageModel.tuned(folder, cases)
