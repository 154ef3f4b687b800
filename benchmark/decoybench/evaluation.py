"""The whole pipeline: load, run, score, save."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from decoybench import machine, paths
from decoybench.errors import DecoybenchError
from decoybench.harness.limits import Limits
from decoybench.harness.run import Run, run_splits
from decoybench.harness.runners import choose_runner
from decoybench.harness.submission import Submission, load_submission
from decoybench.results import Result, SubmissionInfo, build_result, check_folder, save_run
from decoybench.tasks.plan import DEFAULT_SUITE, plan
from decoybench.tasks.task import load_task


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
    out: Path | None = None,
    publish: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    notify: Callable[[str], None] = lambda note: None,
) -> Evaluation:
    submission = load_submission(name_or_folder)
    if publish:
        suite = _publishable(suite)
    suite, built = plan(submission.tasks, suite, tasks, splits, notify)
    folders = [out or Path("runs", suite, submission.name)]
    if publish:
        folders.append(paths.RESULTS / suite / submission.name)
    for folder in folders:
        check_folder(folder)

    chosen = choose_runner(submission, runner, Limits(), notify)
    info = _info(submission)
    chosen.prepare()
    notify(f"Running {submission.name} on the {suite} suite.")
    run = run_splits(chosen, built, on_progress, notify)

    definitions = {split.task: load_task(split.task) for split in built}
    result = build_result(
        submission=info,
        suite=suite,
        splits=built,
        predictions=run.predictions,
        task_versions={name: task.version for name, task in definitions.items()},
        split_hashes={
            name: {split.name: task.hashes[suite][split.name] for split in built if split.task == name}
            for name, task in definitions.items()
        },
        run=chosen.describe() | _circumstances(run),
    )
    for folder in folders:
        save_run(folder, result, built, run.predictions)
    errors = Counter(p.error for split in run.predictions.values() for p in split.values() if p.error)
    return Evaluation(result, folders, errors, run.log)


def _publishable(suite: str | None) -> str:
    if suite and suite.lower() == "sample":
        raise DecoybenchError("A result on the sample suite is never published. Use dev, lite or full.")
    if not paths.RESULTS.parent.is_dir():
        raise DecoybenchError("Publishing needs a checkout of the repository, which holds the leaderboard.")
    return suite or DEFAULT_SUITE


def _info(submission: Submission) -> SubmissionInfo:
    return SubmissionInfo(
        name=submission.name,
        description=submission.description,
        content_hash=submission.content_hash,
        trained_on=submission.trained_on,
        models=submission.models,
    )


def _circumstances(run: Run) -> dict[str, object]:
    return {
        "device": run.device,
        "hardware": machine.hardware(),
        "versions": machine.versions("numpy"),
        "seconds": round(run.seconds, 1),
        "date": datetime.now(UTC).date().isoformat(),
    }
