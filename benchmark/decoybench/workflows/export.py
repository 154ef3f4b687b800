"""A split as plain rows: a frozen one, or training data."""

from typing import Any

from decoybench.errors import DecoybenchError, unknown
from decoybench.support.extras import needing
from decoybench.support.text import Notify
from decoybench.tasks.attack import attacked
from decoybench.tasks.catalogue import load_task
from decoybench.tasks.examples import Example, Split
from decoybench.tasks.originals import TRAIN, read_originals
from decoybench.tasks.plan import ALL, Selection, plan
from decoybench.tasks.selection import spread, take
from decoybench.tasks.splits import exported
from decoybench.tasks.task import Task
from decoybench.tasks.training_pairs import FAMILY, training_pairs, with_answer_span


def export_rows(
    task_name: str, split: str, suite: str | None, limit: int | None, notify: Notify
) -> list[dict[str, Any]]:
    task = load_task(task_name).within((suite or "").lower())
    if (suite or "").lower() == TRAIN:
        suite, built = TRAIN, _train_split(*_with_split(task, split), limit, notify)
    elif limit is not None:
        raise DecoybenchError("Only the train suite takes a limit: a frozen split is exported whole.")
    elif split.lower() == ALL:
        raise unknown("split", split, task.splits)
    else:
        suite, (built,) = plan([task.protocol_task], Selection(suite, [task_name], [split]), notify)
    return exported(built, suite, *["answer_spans"] * (suite == TRAIN))


def _with_split(task: Task, split: str) -> tuple[Task, str]:
    """The task, or its pairs, whichever has this split; and the split's own name."""
    pairs = task.within(FAMILY)
    for holder in (task, pairs):
        if name := holder.split_named(split):
            return holder, name
    paired = (name for name, definition in pairs.splits.items() if definition.family == FAMILY)
    raise unknown("split", split, [task.clean, *task.first_attacks, *paired])


def _train_split(task: Task, name: str, limit: int | None, notify: Notify) -> Split:
    paired = task.splits[name].family == FAMILY
    if not paired and name not in (task.clean, *task.first_attacks):
        raise DecoybenchError(
            f"{name} has no training split: it measures how a model meets what it has not seen."
        )
    if limit is not None and limit < 1:
        raise DecoybenchError(f"The limit must be 1 or more, not {limit}.")
    has_file = task.train is not None and name in task.train.files
    examples = read_originals(task, TRAIN, name if has_file else None)
    if paired:
        return _pairs_split(task, name, examples, limit, notify)
    if limit is not None:
        examples = take(spread(examples, TRAIN), limit)
    if has_file:
        return Split(task, name, tuple(examples))
    if not task.generator:
        raise DecoybenchError(f"{task.name} has no training file for {name}, and no `generator` to make it.")
    with needing("attacks", "Attacking training examples"):
        from decoybench.attacks.families.suites import attackable
    notify(f"Attacking {len(examples):,} training examples; a few thousand take a minute.")
    if not (attacks := attackable(task.generator, examples)):
        raise DecoybenchError(f"None of those {len(examples)} examples can be attacked. Raise the limit.")
    notify(f"{len(examples) - len(attacks):,} could not be attacked, and are left out.")
    split = task.splits[name]
    return Split(task, name, tuple(attacked(*pair, split.side, split.count) for pair in attacks.items()))


def _pairs_split(task: Task, name: str, examples: list[Example], limit: int | None, notify: Notify) -> Split:
    items = dict(training_pairs(task, examples, notify))
    drawn = list(items) if limit is None else take(spread(list(items), TRAIN), limit)
    if task.splits[name].role != "twin":
        return Split(task, name, tuple(items[example].written(example) for example in drawn))
    twins = (items[example].twin(example) for example in drawn)
    return Split(task, name, tuple(twins if task.labels else map(with_answer_span, twins)))
