"""How close a plan is to the one that was carried out, in percent.

As in the paper, a token is a whole step type, technique or piece of equipment.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace

from rapidfuzz.distance import Levenshtein

from vendor_node.advice.cases import Plan

Scorer = Callable[[Plan, Plan], dict[str, float]]


def lese(reference: Plan, hypothesis: Plan, n: int) -> float:
    """LESE-N, equations 29 to 31: the F1 of the n-grams that an edit script leaves alone.

    An n-gram starts at every token, so the last ones are short. The distance and both lengths are
    then divided by n and rounded down.
    """
    ours, theirs = _grams(_tokens(hypothesis), n), _grams(_tokens(reference), n)
    fewer, more = sorted([len(ours) // n, len(theirs) // n])
    kept = min(more - Levenshtein.distance(theirs, ours) // n, fewer)
    return 100 * 2 * kept / (fewer + more) if kept else 0.0


def lese_scores(reference: Plan, hypothesis: Plan) -> dict[str, float]:
    return {f"lese_{n}": lese(reference, hypothesis, n) for n in (1, 3)}


def library_scorer() -> Scorer:
    """BLEU, ROUGE and METEOR. Names have no stems or synonyms, so no corpus is needed."""
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
    from nltk.translate.meteor_score import single_meteor_score
    from rouge_score.rouge_scorer import RougeScorer

    rouge = RougeScorer(["rouge1", "rougeL"], tokenizer=SimpleNamespace(tokenize=_tokens))
    unstemmed, no_synonyms = SimpleNamespace(stem=str), SimpleNamespace(synsets=lambda _: [])

    def scores(reference: Plan, hypothesis: Plan) -> dict[str, float]:
        theirs, ours = _tokens(reference), _tokens(hypothesis)
        overlaps, smooth = rouge.score(reference, hypothesis), SmoothingFunction().method1
        shares = {
            **{f"bleu_{n}": sentence_bleu([theirs], ours, [1 / n] * n, smooth) for n in (1, 3)},
            "rouge_1": overlaps["rouge1"].fmeasure,
            "rouge_l": overlaps["rougeL"].fmeasure,
            "meteor": single_meteor_score(theirs, ours, stemmer=unstemmed, wordnet=no_synonyms),
        }
        return {name: 100 * share for name, share in shares.items()}

    return scores


def _tokens(plan: Plan) -> list[str]:
    return [cell for step in plan for cell in step]


def _grams(tokens: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return [tuple(tokens[at : at + n]) for at in range(len(tokens))]
