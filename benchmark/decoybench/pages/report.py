"""One run's examples as a page."""

from decoybench.findings.measures import from_distractor
from decoybench.pages.examples import Examples
from decoybench.pages.render import render
from decoybench.scoring.metrics import example_score, gives_rationales
from decoybench.scoring.rationales import rationale_shares
from decoybench.tasks.examples import LABELS
from decoybench.verification.rescore import Row

_OUTCOMES = {
    "flipped": "flipped by the attack",
    "let-in": "attack let in",
    "taken": "answer taken from the distractor",
    "wrong": "not fully right",
    "failed": "failed",
}


def report_page(row: Row) -> str:
    examples = Examples(["Clean answer", "Answer in this split"], _OUTCOMES, marked=[1])
    rationales = any(gives_rationales(split, row.predictions[split.task, split.name]) for split in row.splits)
    clean = {
        (split.task, e.id): (e, row.predictions[split.task, split.name][e.id])
        for split in row.splits
        if split.name == "clean"
        for e in split.examples
    }
    # The attacked examples are what a reader comes for.
    for split in sorted(row.splits, key=lambda split: split.name == "clean"):
        task = split.task
        for example in split.examples:
            given = row.predictions[task, split.name][example.id]
            before = clean.get((task, example.group if task == "squad_addsent" else example.id))
            score, answered = example_score(task, example, given), not given.error
            outcomes = {
                "flipped": answered and before and example_score(task, *before) > score,
                "let-in": answered
                and rationales
                and example.attack_spans
                and rationale_shares(example, given).get("attack_inclusion"),
                "taken": task not in LABELS and from_distractor(example, given.answer),
                "wrong": answered and score < 1,
                "failed": not answered,
            }
            examples.add(
                split, example, [None if split.name == "clean" else before, (example, given)], outcomes
            )
    return render("viewer.html", "viewer.js", data=examples.packed(), result=row.result)
