"""The whole pipeline: load, run, score, save."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from decoybench import machine, paths
from decoybench.errors import DecoybenchError
from decoybench.harness.in_process import run_model
from decoybench.harness.journal import open_journal
from decoybench.harness.limits import Limits
from decoybench.harness.run import Run, run_splits
from decoybench.harness.runners import choose_runner
from decoybench.harness.submission import (
    PLACEHOLDER,
    PROTOCOL_TASKS,
    Submission,
    load_submission,
    require_in_checkout,
)
from decoybench.harness.text import Notify
from decoybench.results import Result, SubmissionInfo, build_result, check_folder, load_result, save_run
from decoybench.sdk import Model
from decoybench.tasks.examples import Split
from decoybench.tasks.plan import DEFAULT_SUITE, plan
from decoybench.tasks.task import load_task

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Evaluation:
    result: Result
    folders: list[Path]
    """Where the result and the predictions were saved."""
    errors: Counter[str]
    """Why examples failed, and how many for each reason."""
    log: str
    """The end of the submission's log at its first failure."""


def run_evaluation(
    name_or_folder: str | Path,
    *,
    suite: str | None = None,
    tasks: Sequence[str] = (),
    splits: Sequence[str] = (),
    runner: str | None = None,
    limits: Limits | None = None,
    out: Path | None = None,
    save: bool = True,
    publish: bool = False,
    fresh: bool = False,
    gpus: str | None = None,
    on_progress: Progress = lambda done, total: None,
    notify: Notify = lambda note: None,
) -> Evaluation:
    submission = load_submission(name_or_folder)
    if publish:
        suite = _publishable(submission, suite, partial=bool(tasks or splits))
    suite, built = plan(submission.tasks, suite, tasks, splits, notify)
    folders = (
        [out or _default_folder(suite, submission.name, built if tasks or splits else None)] if save else []
    )
    if publish:
        folders.append(paths.RESULTS / suite / submission.name)
    for folder in folders:
        check_folder(folder)

    chosen = choose_runner(submission, runner, limits or Limits(), notify, gpus)
    chosen.prepare()
    identity = [submission.content_hash, chosen.fingerprint(), _hashes(suite, built), machine.hardware()]
    with open_journal(hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32], fresh) as journal:
        notify(f"Running {submission.name} on the {suite} suite.")
        try:
            run = run_splits(chosen, built, on_progress, notify, journal)
        except KeyboardInterrupt:
            notify("Stopped. The answers so far are kept, and the same command goes on from them.")
            raise
        evaluation = _conclude(_info(submission), suite, built, run, chosen.describe(), folders)
        journal.discard()
    return evaluation


def evaluate_model(
    model: Model,
    *,
    suite: str | None,
    tasks: Sequence[str],
    splits: Sequence[str],
    out: Path | None,
    on_progress: Progress,
    notify: Notify,
) -> Evaluation:
    """An object has no content hash, so its run is neither resumed nor published."""
    suite, built = plan(getattr(model, "tasks", PROTOCOL_TASKS), suite, tasks, splits, notify)
    if out:
        check_folder(out)
    info = SubmissionInfo(name=type(model).__name__, description="A Python object", content_hash="")
    how = {"runner": "in-process", "isolated": False}
    return _conclude(info, suite, built, run_model(model, built, on_progress), how, [out] if out else [])


def _conclude(
    info: SubmissionInfo, suite: str, built: list[Split], run: Run, how: dict[str, Any], folders: list[Path]
) -> Evaluation:
    hashes = _hashes(suite, built)
    result = build_result(
        submission=info,
        suite=suite,
        splits=built,
        predictions=run.predictions,
        task_versions={task: load_task(task).version for task in hashes},
        split_hashes=hashes,
        run=how | _circumstances(run),
    )
    for folder in folders:
        save_run(folder, result, built, run.predictions)
    errors = Counter(p.error for split in run.predictions.values() for p in split.values() if p.error)
    return Evaluation(result, folders, errors, run.log)


def _default_folder(suite: str, name: str, part: Sequence[Split] | None) -> Path:
    """A quick look at some splits does not replace an earlier run that has others."""
    folder = Path("runs", suite, name)
    with suppress(DecoybenchError):
        earlier = {(task, split) for task, splits in load_result(folder).scores.items() for split in splits}
        if part and not earlier <= {(split.task, split.name) for split in part}:
            return folder / "partial"
    return folder


def _hashes(suite: str, built: Sequence[Split]) -> dict[str, dict[str, str]]:
    hashes: dict[str, dict[str, str]] = {}
    for split in built:
        hashes.setdefault(split.task, {})[split.name] = load_task(split.task).hashes[suite][split.name]
    return hashes


def _publishable(submission: Submission, suite: str | None, partial: bool) -> str:
    suite = (suite or DEFAULT_SUITE).lower()
    if suite == "sample":
        raise DecoybenchError(
            "A result on the sample suite is never published. Use dev, lite, medium or full."
        )
    if not paths.RESULTS.parent.is_dir():
        raise DecoybenchError("Publishing needs a checkout of the repository, which holds the leaderboard.")
    require_in_checkout(submission)
    if submission.description.strip() in ("", PLACEHOLDER):
        raise DecoybenchError(f"Say what {submission.name} is, under `description` in its submission.toml.")
    if partial and (row := paths.RESULTS / suite / submission.name).exists():
        raise DecoybenchError(
            f"A run of some tasks or splits would replace all of {row}. Run them all, or remove that first."
        )
    return suite


def _info(submission: Submission) -> SubmissionInfo:
    return SubmissionInfo(
        name=submission.name,
        description=submission.description,
        content_hash=submission.content_hash,
        trained_on=submission.trained_on,
        models=submission.models,
        weights=dict(submission.weights),
    )


def _circumstances(run: Run) -> dict[str, object]:
    return {
        "device": run.device,
        "hardware": machine.hardware(),
        "versions": machine.versions("numpy"),
        "seconds": round(run.seconds, 1),
        "date": datetime.now(UTC).date().isoformat(),
    }
