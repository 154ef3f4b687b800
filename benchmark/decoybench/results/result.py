"""What result.json holds, and how it is made from predictions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, model_validator

from decoybench.scoring.bootstrap import Estimate, Interval, Tally
from decoybench.scoring.metrics import drop, gives_rationales, main_metric, score_split
from decoybench.tasks.examples import Prediction, Split

FORMAT: Literal[1] = 1

T = TypeVar("T")
BySplit = dict[str, dict[str, T]]
"""By task, then by split."""

RunPredictions = Mapping[tuple[str, str], Mapping[str, Prediction]]
"""By task and split, then by the example's id."""


class SubmissionInfo(BaseModel, frozen=True):
    name: str
    description: str
    content_hash: str
    trained_on: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    weights: dict[str, str] = {}
    """The SHA-256 of each file of weights."""


class Drop(BaseModel, frozen=True, allow_inf_nan=False):
    """The clean score less the attacked one, on the same examples."""

    value: float
    interval: Interval | None


class Result(BaseModel, frozen=True, allow_inf_nan=False):
    format: Literal[1]
    suite: str
    submission: SubmissionInfo
    scores: BySplit[dict[str, int | float]]
    intervals: BySplit[dict[str, Interval]]
    drops: BySplit[dict[str, Drop]]
    task_versions: dict[str, int]
    split_hashes: BySplit[str]
    run: dict[str, Any]
    document_sums: BySplit[Tally]
    """Of the main metric: all that a paired comparison needs, so that the board needs no source data."""

    @model_validator(mode="after")
    def _every_split_is_whole(self) -> "Result":
        for task, splits in self.scores.items():
            for split, scores in splits.items():
                if lacking := {main_metric(task), "n", "failed"} - scores.keys():
                    raise ValueError(f"scores.{task}.{split} lacks {', '.join(sorted(lacking))}")
                tally = self.document_sums.get(task, {}).get(split)
                if not tally or len(tally.sums) != len(tally.counts) or sum(tally.counts) != scores["n"]:
                    raise ValueError(f"document_sums.{task}.{split} is missing or does not add up to n")
        return self

    @property
    def failed(self) -> int:
        return sum(int(scores["failed"]) for splits in self.scores.values() for scores in splits.values())

    def estimate(self, task: str, split: str) -> Estimate:
        """The main metric, resampled so that it pairs with that of any result on the same examples."""
        return Estimate.of(self.scores[task][split][main_metric(task)], self.document_sums[task][split], task)


def build_result(
    *,
    submission: SubmissionInfo,
    suite: str,
    splits: Sequence[Split],
    predictions: RunPredictions,
    task_versions: dict[str, int],
    split_hashes: dict[str, dict[str, str]],
    run: dict[str, Any],
) -> Result:
    """Score a run. An example with no prediction counts as failed."""
    given = [(split, predictions.get((split.task, split.name), {})) for split in splits]
    rationales = any(gives_rationales(*pair) for pair in given)
    scored = {(s.task, s.name): score_split(s, answers, rationales=rationales) for s, answers in given}

    scores: BySplit[dict[str, int | float]] = defaultdict(dict)
    intervals: BySplit[dict[str, Interval]] = defaultdict(dict)
    drops: BySplit[dict[str, Drop]] = defaultdict(dict)
    sums: BySplit[Tally] = defaultdict(dict)
    for (task, split), score in scored.items():
        values = {metric: estimate.value for metric, estimate in score.metrics.items()}
        scores[task][split] = values | {"n": score.n, "failed": score.failed}
        intervals[task][split] = {m: bounds for m, e in score.metrics.items() if (bounds := e.interval)}
        sums[task][split] = score.tally
        clean = scored.get((task, "clean"))
        if clean and split != "clean" and (lost := drop(clean, score)):
            drops[task][split] = {main_metric(task): Drop(value=lost.value, interval=lost.interval)}
    return Result(
        format=FORMAT,
        suite=suite,
        submission=submission,
        scores=scores,
        intervals=intervals,
        drops=drops,
        task_versions=task_versions,
        split_hashes=split_hashes,
        run=run,
        document_sums=sums,
    )
