"""LESE against the paper's worked values and its recurrence, and the libraries' scores."""

from functools import cache

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vendor_node.advice.cases import Step
from vendor_node.advice.scores import lese, library_scorer

# Table 5 of "Leveraging Pre-trained Models for Failure Analysis Triplets Generation".
_TEST = "Electrical Failure Verification", "Electrical parametrical test"
EXPERT = (
    Step("Others", "administrative activity", "OM113 - LEICA M165C"),
    Step("Non destructive Inspection", "X-ray", "PK103 - PHOENIX X-RAY NANOMEX"),
    Step(*_TEST, "ZZ003 - CRI7"),
    Step(*_TEST, "ZZ002 - CRI6"),
)
GPT2 = (*EXPERT[:2], Step(*_TEST, "FV001 - BENCH TEST"))
FLIPPED = (*EXPERT[:2], EXPERT[3], EXPERT[2])


@pytest.mark.parametrize(
    ("plan", "wanted"),
    [(GPT2, [76.19, 57.14]), (FLIPPED, [83.33, 50.00]), (EXPERT, [100, 100]), ((), [0, 0])],
)
def test_lese_gives_the_papers_values(plan, wanted):
    assert [round(lese(EXPERT, plan, n), 2) for n in (1, 3)] == wanted


plans = st.lists(st.builds(Step, *[st.sampled_from("ab")] * 3), min_size=1, max_size=5).map(tuple)


@given(plans, plans, st.sampled_from([1, 3]))
def test_lese_follows_the_equations(reference, hypothesis, n):
    r, h = (sum(plan, ()) for plan in (reference, hypothesis))

    @cache
    def lev(i, j):
        if not i or not j:
            return i + j
        if r[i - 1 : i - 1 + n] == h[j - 1 : j - 1 + n]:
            return lev(i - 1, j - 1)
        return 1 + min(lev(i - 1, j), lev(i, j - 1), lev(i - 1, j - 1))

    rows, columns = len(r) // n, len(h) // n
    kept = max(rows, columns) - lev(len(r), len(h)) // n
    precision, recall = kept / columns, kept / rows
    f1 = kept and 2 * precision * recall / (precision + recall)
    assert lese(reference, hypothesis, n) == pytest.approx(100 * f1)


def test_the_libraries_need_no_corpus_and_miss_a_flip_that_lese_sees(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    scores = library_scorer()
    flipped = scores(EXPERT, FLIPPED)
    assert flipped["bleu_1"] == flipped["rouge_1"] == 100
    assert flipped["rouge_l"] == pytest.approx(100 * 10 / 12)
    assert 0 < scores(EXPERT, GPT2)["meteor"] < flipped["meteor"] < 100
    assert set(scores(EXPERT, ()).values()) == {0}
