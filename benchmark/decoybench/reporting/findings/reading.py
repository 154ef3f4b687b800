"""What the pairs show of each defence, and how larger readers, language models and the token mask fare."""

from collections.abc import Iterator, Mapping
from itertools import product

from decoybench.reporting.findings.claims import TASKS, Test
from decoybench.reporting.findings.measures import Measures, Score
from decoybench.scoring import bootstrap
from decoybench.scoring.bootstrap import Estimate

_TASKS = TASKS | {"squad": "SQuAD"}
_ATTACKED = {"multirc": "attacked", "fever": "attacked", "squad": "append-1"}
_BASELINE = "baseline_roberta"
_DEFENCES = (
    *("twin_baseline", "rerank_baseline", "embedding_baseline"),
    *("augmented_roberta", "rationale_roberta", "wary_roberta"),
    *("overlap_gate", "blind_gate", "drop_shortest"),
)


def _figure(measures: Measures, name: str, task: str, what: str) -> Estimate:
    """`what` is `pair`, or a suite and a split."""
    if what == "pair":
        return measures.estimate(Score(name, task, "twin", "pair", "pairs"))
    suite, split = what.split()
    return measures.estimate(
        Score(name, task, _ATTACKED[task] if split == "attacked" else split, suite=suite)
    )


def defences(measures: Measures) -> Iterator[Test]:
    """Each less the baseline, as a mean over the tasks."""
    for name in _DEFENCES:
        for what in ("pair", "pairs written", "pairs twin"):
            gains = (_figure(measures, name, t, what) - _figure(measures, _BASELINE, t, what) for t in _TASKS)
            yield Test(f"`{name}`", f"`{what.split()[-1]}`", bootstrap.mean(gains), None)


def _by_task(
    measures: Measures,
    claim: str,
    more: tuple[str, str],
    less: tuple[str, str],
    tasks: Mapping[str, str] = _TASKS,
) -> Iterator[Test]:
    for task, title in tasks.items():
        first, second = (_figure(measures, name, task, what) for name, what in (more, less))
        yield Test(claim, title, first - second, None)


def language_models(measures: Measures) -> Iterator[Test]:
    for name in ("flan_t5_small", "flan_t5_base"):
        claim = f"The standard attack lowers `{name}`"
        yield from _by_task(measures, claim, (name, "lite clean"), (name, "lite attacked"))
    small, base = "flan_t5_small", "flan_t5_base"
    claim = f"The pairs' sentence lowers `{small}`: `clean` − `written`"
    yield from _by_task(measures, claim, (small, "pairs clean"), (small, "pairs written"))
    claim = f"`{base}` has a higher `pair` than `{_BASELINE}`"
    yield from _by_task(measures, claim, (base, "pair"), (_BASELINE, "pair"))
    claim = "A warning raises `pair` for `flan_t5_base`"
    yield from _by_task(measures, claim, ("flan_t5_base+prompt=warned", "pair"), ("flan_t5_base", "pair"))


def twin_filter(measures: Measures) -> Iterator[Test]:
    cases = {"`pair`": "pair", "clean": "pairs clean"}
    for case, what in cases.items():
        yield from _by_task(measures, case, ("twin_baseline", what), (_BASELINE, what))


def strong_readers(measures: Measures) -> Iterator[Test]:
    alone, filtered = "strong_reader", "strong_filtered"
    for split, (task, title) in product(("clean", "attacked"), TASKS.items()):
        paper = Score("rationale_roberta", task, split).published()
        assert paper
        claim = f"`{alone}` beats the paper's RoBERTa-large, {split}"
        yield Test(claim, title, measures.estimate(Score(alone, task, split)), paper, paper)
    claim = f"`{alone}` beats `rationale_roberta`, attacked"
    yield from _by_task(measures, claim, (alone, "lite attacked"), ("rationale_roberta", "lite attacked"))
    claim = f"`{alone}` beats `twin_baseline`, `pair`"
    yield from _by_task(measures, claim, (alone, "pair"), ("twin_baseline", "pair"))
    for case, what in {"clean": "lite clean", "attacked": "lite attacked", "`pair`": "pair"}.items():
        yield from _by_task(measures, f"The filter helps `{alone}`, {case}", (filtered, what), (alone, what))


def masks(measures: Measures) -> Iterator[Test]:
    for split, other in (("clean", "rationale"), ("attacked", "rationale"), ("attacked", "baseline")):
        claim, what = f"`masked_bert` − `{other}_bert`, {split}", f"lite {split}"
        yield from _by_task(measures, claim, ("masked_bert", what), (f"{other}_bert", what), TASKS)
