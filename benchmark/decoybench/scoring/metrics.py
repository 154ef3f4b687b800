"""Every score of a split, and the paired drop from clean to attacked."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from decoybench.scoring.answers import exact_match_and_f1
from decoybench.scoring.bootstrap import Estimate, Tally, Term
from decoybench.scoring.rationales import rationale_shares
from decoybench.tasks.examples import LABELS, Example, Prediction, Split

METRICS = (
    "accuracy",
    "accuracy_true",
    "accuracy_false",
    "accuracy_supports",
    "accuracy_refutes",
    "f1a",
    "question_exact_match",
    "exact_match",
    "f1",
    "attack_inclusion",
    "non_attack_inclusion",
    "benign_inclusion",
    "rationale_precision",
    "rationale_recall",
    "rationale_f1",
)


@dataclass(frozen=True)
class SplitScore:
    task: str
    n: int
    """Examples; in `squad_addsent`, questions."""
    failed: int
    """How many of the `n` lack a valid prediction (in `squad_addsent`, for any version that counts)."""
    metrics: dict[str, Estimate]
    tally: Tally
    """Of the main metric."""
    terms: dict[str, Term]
    """Of the main metric, by the id of the example or question."""


def main_metric(task: str) -> str:
    return "accuracy" if task in LABELS else "f1"


def fault(task: str, example: Example, prediction: Prediction | None) -> str | None:
    """Why a prediction counts as failed, or None if it is valid."""
    if prediction is None:
        return "no prediction"
    if prediction.error is not None:
        return prediction.error or "failed"
    if prediction.answer is None:
        return "no answer"
    if task in LABELS and prediction.answer not in LABELS[task]:
        return f"the answer is neither {' nor '.join(LABELS[task])}"
    if not all(0 <= start <= end <= len(example.context) for start, end in prediction.rationale or ()):
        return "a rationale span is reversed or outside the context"
    if prediction.confidence is not None and not 0 <= prediction.confidence <= 1:
        return "the confidence is not between 0 and 1"
    return None


def example_score(task: str, example: Example, prediction: Prediction | None) -> float:
    """The main metric of one example, from 0 to 1."""
    return _shares(task, example, _valid(task, example, prediction), rationales=False)[main_metric(task)]


def gives_rationales(split: Split, predictions: Mapping[str, Prediction]) -> bool:
    """Whether any valid prediction has a rationale, be it an empty one."""
    return any(
        (prediction := predictions.get(example.id)) is not None
        and prediction.rationale is not None
        and fault(split.task, example, prediction) is None
        for example in split.examples
    )


def score_split(split: Split, predictions: Mapping[str, Prediction], *, rationales: bool) -> SplitScore:
    """Score a split that is not empty. `rationales` says whether the submission gave any in the whole run."""
    task, failed = split.task, 0
    terms: dict[str, dict[str, Term]] = defaultdict(dict)
    units = _units(split)
    for unit, versions in units.items():
        given = [_valid(task, version, predictions.get(version.id)) for version in versions]
        failed += any(prediction is None for prediction in given)
        shares = [_shares(task, *pair, rationales) for pair in zip(versions, given, strict=True)]
        for metric, share in _worst(shares).items():
            terms[metric][unit] = (versions[0].document, share, 1)
    if task == "multirc":
        terms.update(_multirc_terms(split.examples, terms["accuracy"]))

    documents = {example.document for example in split.examples}
    metrics = {name: estimate_of(task, terms[name].values(), documents) for name in METRICS if name in terms}
    main = terms[main_metric(task)]
    return SplitScore(task, len(units), failed, metrics, Tally.of(main.values(), documents), main)


def drop(clean: SplitScore, attacked: SplitScore) -> Estimate | None:
    """What the attack takes from the main metric, paired over the examples that both splits hold."""
    shared = clean.terms.keys() & attacked.terms.keys()
    if not shared:
        return None
    documents = {clean.terms[unit][0] for unit in shared}
    before, after = (
        estimate_of(clean.task, [score.terms[unit] for unit in shared], documents)
        for score in (clean, attacked)
    )
    return before - after


def _units(split: Split) -> dict[str, list[Example]]:
    """What `n` counts, each with the rows that it is scored by."""
    if split.task != "squad_addsent":
        return {example.id: [example] for example in split.examples}
    questions = defaultdict(list)
    for example in split.examples:
        questions[example.group].append(example)
    return {group: [row for row in rows if row.id != group] or rows for group, rows in questions.items()}


def _valid(task: str, example: Example, prediction: Prediction | None) -> Prediction | None:
    return None if fault(task, example, prediction) else prediction


def _shares(task: str, example: Example, prediction: Prediction | None, rationales: bool) -> dict[str, float]:
    shares = rationale_shares(example, prediction) if rationales else {}
    answer = prediction.answer if prediction else None
    if task in LABELS:
        gold = example.answers[0]
        shares["accuracy"] = shares[f"accuracy_{gold.lower()}"] = float(answer == gold)
    elif answer is None:
        shares["exact_match"] = shares["f1"] = 0.0
    else:
        shares["exact_match"], shares["f1"] = exact_match_and_f1(answer, example.answers)
    return shares


def _worst(versions: list[dict[str, float]]) -> dict[str, float]:
    worst = versions[0]
    for shares in versions[1:]:
        for metric, share in shares.items():
            worse = max if metric == "attack_inclusion" else min
            worst[metric] = worse(worst.get(metric, share), share)
    return worst


def _multirc_terms(examples: Iterable[Example], accuracy: Mapping[str, Term]) -> dict[str, dict[str, Term]]:
    """F1a and per-question exact match. A failed prediction counts as the wrong label."""
    f1a: dict[str, Term] = {}
    questions: dict[str, Term] = {}
    any_true = False
    for example in examples:
        document, right, _ = accuracy[example.id]
        true = example.answers[0] == LABELS["multirc"][0]
        any_true |= true
        # F1a is 2 TP / (2 TP + FP + FN).
        f1a[example.id] = (document, 2.0 * true, 2 * true) if right else (document, 0.0, 1)
        if example.group not in questions or not right:
            questions[example.group] = (document, right, 1)
    return {"question_exact_match": questions} | ({"f1a": f1a} if any_true else {})


def estimate_of(task: str, terms: Iterable[Term], documents: Iterable[str]) -> Estimate:
    listed = list(terms)
    tally = Tally.of(listed, documents)
    return Estimate.of(100 * math.fsum(term[1] for term in listed) / sum(tally.counts), tally, task)
