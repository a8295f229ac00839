"""A generated history, with noisy wording, optional steps and interchangeable equipment."""

import csv
import random
import string
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import yaml

from vendor_node.advice.cases import Case, Step

_SHOP: dict[str, Any] = yaml.safe_load(Path(__file__).with_name("faults.yaml").read_text())
_CIRCUMSTANCE, _RED_HERRING, _SWAP = 1 / 8, 0.1, 0.1  # The chances for a case.
_ABBREVIATED, _MISTYPED = 0.4, 0.08  # For a word.
_FAVOURITE = 0.8  # For a step.


def generate(count: int, seed: int) -> list[Case]:
    draw = random.Random(seed)
    favourites = {
        site: {name: draw.choice(it[1:]) for name, it in _SHOP["techniques"].items()}
        for site in _SHOP["sites"]
    }
    return [_case(f"C{number}", draw, favourites) for number in range(1, count + 1)]


def write(cases: Iterable[Case], path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["case", "description", *Step._fields, "date"])
        for number, case in enumerate(cases):
            day = date(2015, 1, 1) + timedelta(number // 20)
            table.writerows([case.id, case.description, *step, day] for step in case.plan)


def _case(name: str, draw: random.Random, favourites: dict[str, dict[str, str]]) -> Case:
    [fault] = draw.choices(_SHOP["faults"], [it["share"] for it in _SHOP["faults"]])
    symptoms = draw.sample(fault["symptoms"], draw.randint(1, len(fault["symptoms"])))
    if draw.random() < _RED_HERRING:
        symptoms.append(draw.choice([*_SHOP["symptoms"]]))
    phrases = [draw.choice(_SHOP["symptoms"][symptom]) for symptom in symptoms]
    plan = [it.rstrip("?") for it in fault["plan"].split(", ") if "?" not in it or _coin(draw)]
    if draw.random() < _SWAP:
        at = draw.randrange(len(plan) - 1)
        plan[at : at + 2] = plan[at + 1], plan[at]
    for circumstance in _SHOP["circumstances"]:
        if draw.random() < _CIRCUMSTANCE:
            phrases.append(draw.choice(circumstance["words"]))
            plan = [it for it in (circumstance.get("first"), *plan, circumstance.get("last")) if it]
    site = draw.choice(_SHOP["sites"])
    phrases += [site, *draw.sample(_SHOP["chatter"], draw.randint(0, 2))]
    if _coin(draw):
        phrases.append(f"unit {draw.randrange(10_000)}")
    draw.shuffle(phrases)
    steps = tuple(_step(technique, favourites[site], draw) for technique in plan)
    return Case(name, _typed(", ".join(phrases), draw), steps)


def _step(technique: str, favourites: dict[str, str], draw: random.Random) -> Step:
    kind, *equipment = _SHOP["techniques"][technique]
    used = favourites[technique] if draw.random() < _FAVOURITE else draw.choice(equipment)
    return Step(kind, technique, used)


def _typed(text: str, draw: random.Random) -> str:
    for long, short in _SHOP["abbreviations"].items():
        if long in text and draw.random() < _ABBREVIATED:
            text = text.replace(long, short)
    return " ".join(_slip(it, draw) if draw.random() < _MISTYPED else it for it in text.split())


def _slip(word: str, draw: random.Random) -> str:
    if len(word) < 4:
        return word
    at = draw.randrange(len(word) - 1)
    one, two = word[at], word[at + 1]
    pair = draw.choice([two, two + one, one + one + two, draw.choice(string.ascii_lowercase) + two])
    return word[:at] + pair + word[at + 2 :]


def _coin(draw: random.Random) -> bool:
    return draw.random() < 0.5
