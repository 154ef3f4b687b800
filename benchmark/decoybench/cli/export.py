"""`decoybench export`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from decoybench.cli.terminal import say
from decoybench.errors import DecoybenchError, unknown

if TYPE_CHECKING:
    from decoybench.tasks.examples import Split


def export(
    task: Annotated[str, typer.Argument(help="multirc, fever, squad or squad_addsent.")],
    split: Annotated[str, typer.Argument(help="Such as clean, attacked, append-1 or addsent.")],
    suite: Annotated[
        str | None, typer.Option(help="sample, dev, lite (the default), full, or the unfrozen train.")
    ] = None,
) -> None:
    """Print a split as JSON Lines, with its answers and its attack and evidence spans."""
    from decoybench.tasks.plan import plan
    from decoybench.tasks.splits import frozen_fields
    from decoybench.tasks.task import TASKS

    if suite and suite.lower() == "train":
        name, rows = "train", _train_split(task, split)
    else:
        name, (rows,) = plan(TASKS, suite, [task], [split], say)
    labels = {"task": rows.task, "split": rows.name, "suite": name}
    sys.stdout.writelines(json.dumps(labels | frozen_fields(example)) + "\n" for example in rows.examples)


def _train_split(task_name: str, split: str) -> "Split":
    from decoybench.tasks.examples import Split
    from decoybench.tasks.originals import read_originals
    from decoybench.tasks.task import load_task

    task = load_task(task_name)
    if task.name == "squad_addsent":
        raise DecoybenchError("squad_addsent has no training data. Export squad's instead.")
    name = task.split_named(split)
    if name is None:
        raise unknown("split", split, task.splits)
    if name == "clean":
        return Split(task.name, name, tuple(read_originals(task.name, "train")))
    try:
        from decoybench.attacks.suites import attacked_train_split

        say("Making the training attacks, which takes some minutes.")
        return attacked_train_split(task.name, name)
    except ModuleNotFoundError as error:
        raise DecoybenchError(
            f"Training attacks need {error.name}. Run `make setup-all`, or install decoybench[attacks]."
        ) from error
