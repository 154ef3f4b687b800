"""Scoring a stored run again from its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from decoybench.results import Result, build_result, load_predictions, load_result
from decoybench.tasks.examples import Prediction, Split
from decoybench.tasks.plan import plan
from decoybench.tasks.task import TASKS, load_task


@dataclass(frozen=True)
class Row:
    result: Result
    splits: list[Split]
    predictions: dict[tuple[str, str], dict[str, Prediction]]


def load_row(folder: Path) -> Row:
    """A stored run with its splits, which are built from the source data and checked against their hashes."""
    result = load_result(folder)
    splits = [
        split
        for task, names in result.scores.items()
        for split in plan(TASKS, result.suite, [task], list(names), lambda note: None)[1]
    ]
    return Row(result, splits, load_predictions(folder, splits))


def rescore(row: Row) -> list[str]:
    """Every figure of result.json that its predictions do not give, exactly."""
    stored, tasks = row.result, {split.task: load_task(split.task) for split in row.splits}
    again = build_result(
        submission=stored.submission,
        suite=stored.suite,
        splits=row.splits,
        predictions=row.predictions,
        task_versions={name: task.version for name, task in tasks.items()},
        split_hashes={
            name: {
                split.name: task.hashes[stored.suite][split.name]
                for split in row.splits
                if split.task == name
            }
            for name, task in tasks.items()
        },
        run=stored.run,
    )
    return list(_differences((), stored.model_dump(mode="json"), again.model_dump(mode="json")))


def _differences(keys: tuple[str, ...], stored: object, again: object) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(again, dict):
        for key in stored | again:
            yield from _differences((*keys, key), stored.get(key), again.get(key))
    elif stored != again:
        yield f"{'.'.join(keys)} is stored as {stored!s:.70} but comes out as {again!s:.70}"
