"""Advice on a generated history: the default, a fine-tuned distilgpt2, and the commonest plan.

The baseline of `lese_3` and `cpu_ms` is the fine-tuned model, with whichever decoding scores more.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from simulations.bench import Cases
from simulations.bench.advice import generated
from vendor_node.advice import evaluation
from vendor_node.advice.adviser import Adviser
from vendor_node.advice.cases import Question
from vendor_node.advice.history import read_history

BASE = "distilbert/distilgpt2"


def run(seed: int, quick: bool) -> Cases:
    count, asked, epochs = (24, 4, 1) if quick else (300, 100, 7)
    history = generated.generate(count + asked, seed)
    began = time.process_time()
    methods = evaluation.methods(history[:count], BASE, epochs, seed)
    print(f"fine-tuned in {time.process_time() - began:.0f} CPU s", file=sys.stderr)
    scores = evaluation.evaluate(methods, history[count:])
    for name, row in scores.items():
        print(f"{name}:", *(f"{key} {it:.2f}" for key, it in row.items()), file=sys.stderr)
    ours, sampled, greedy = (scores[it] for it in ("default", "fine_tuned", "fine_tuned_greedy"))
    tuned = max(sampled, greedy, key=lambda row: row["lese_3"])
    commonest = scores["commonest"]["lese_3"]
    cases: Cases = {key: {"ours": ours[key], "baseline": tuned[key]} for key in ours}
    cases["lese_3_sampled_against_commonest"] = {"ours": sampled["lese_3"], "baseline": commonest}
    cases["lese_3_greedy_against_commonest"] = {"ours": greedy["lese_3"], "baseline": commonest}
    return cases | at_scale(1000 if quick else 50_000, seed)


def at_scale(count: int, seed: int) -> Cases:
    """The default alone. Each question is asked once, so the first ones find nothing cached."""
    history = generated.generate(count + 200, seed)
    with tempfile.TemporaryDirectory() as folder:
        generated.write(history[:count], path := Path(folder, "history.csv"))
        command = median(_command_seconds(path, it.description) for it in history[-3:])
        adviser = Adviser(read_history(path))
    times = []
    for case in history[count:]:
        began = time.process_time()
        adviser.advise(Question(case.description))
        times.append(1000 * (time.process_time() - began))
    figures = {"median_ms": median(times), "slowest_ms": max(times), "command_s": command}
    return {f"cpu_{name}_{count}": {"ours": it, "baseline": None} for name, it in figures.items()}


def _command_seconds(history: Path, description: str) -> float:
    words = ["-m", "vendor_node", "advise", "--history", str(history), description]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
