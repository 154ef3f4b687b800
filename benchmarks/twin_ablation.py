"""Which pairs teach a filter to keep a sentence for what the query asks: the ablation in docs/findings.md.

Usage: PYTHONPATH=submissions python benchmarks/twin_ablation.py
Each variant is twin_filter's recipe, cut to one short stage from one source of pairs. It is judged on
pairs-dev, with each context cut to the planted sentence and the original's evidence. A pair is won if the
best sentence is the planted one for the twin, and another for the original. Weights are kept in
runs/twin_ablation.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from decoybench.sdk import sentence_spans
from decoybench.submissions.models import fetch_model
from decoybench.support import paths
from decoybench.tasks.catalogue import load_task
from decoybench.tasks.examples import Example
from decoybench.tasks.splits import load_splits
from reference import weights
from reference.model import full_query
from reference.part import Part
from reference.selector import Selector
from reference.training.data import overlaps
from reference.training.pairs import Pair, with_evidence
from reference.training.recipe import PairShares, PartRecipe, read_recipe
from reference.training.train import Job, train_part

FOLDER, SHIPPED = Path("runs/twin_ablation"), paths.SUBMISSIONS / "twin_filter"
TRAINED, JUDGED = 120, 100
"""Pairs of each task."""
VARIANTS = (("generated", True), ("shared", True), ("written", True), ("written", False))
"""The source of the pairs, and whether the filter gets word-overlap features."""


def judged(task: str) -> list[tuple[Example, Example]]:
    written, twin = load_splits(load_task(task), "pairs-dev", ["written", "twin"])
    twins, rng = {example.id: example for example in twin.examples}, random.Random(0)
    return [
        Pair(with_evidence(e), twins[e.id].query, e.candidate).examples(0, rng)
        for e in rng.sample(written.examples, JUDGED)
    ]


def won(part: Part, pairs: Sequence[tuple[Example, Example]]) -> float:
    assert isinstance(part, Selector)
    examples = [example for pair in pairs for example in pair]
    logits = part.logits([(full_query(e.query, e.candidate), e.context) for e in examples])
    right = [
        overlaps(sentence_spans(e.context)[row.index(max(row))], e.evidence_spans)
        for e, row in zip(examples, logits, strict=True)
    ]
    return 100 * fmean(map(all, zip(right[::2], right[1::2], strict=True)))


def trained(recipe: PartRecipe, source: str, hints: bool) -> Path:
    stage = recipe.stages[0].model_copy(update={"examples": TRAINED, "pairs": PairShares(**{source: 1})})
    variant = recipe.model_copy(update={"hints": hints, "task_weights": None, "stages": [stage]})
    record = FOLDER / f"{source}{'' if hints else '-plain'}.json"
    train_part(Job(variant, 0, record, SHIPPED, trial=False, fresh=False, replace=True), print)
    return record


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (recipe,) = read_recipe(SHIPPED / "recipe.toml", (), None).parts.values()
    model = fetch_model(recipe.model, print)
    checkpoint = model.folder / "snapshots" / model.commit
    pairs = {task: judged(task) for task in recipe.tasks}

    def report(title: str, part: Part) -> None:
        scores = {task: won(part, held) for task, held in pairs.items()}
        each = ", ".join(f"{task} {score:.0f}" for task, score in scores.items())
        print(f"\n{title}: {fmean(scores.values()):.1f} ({each})", flush=True)

    report("untrained", weights.untrained(recipe.settings(), checkpoint))
    for source, hints in VARIANTS:
        record = trained(recipe, source, hints)
        report(record.stem, weights.load_part(record, checkpoint))
    report("twin_filter", weights.load_part(SHIPPED / "weights/filter.json", checkpoint))


if __name__ == "__main__":
    main()
