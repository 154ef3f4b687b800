"""Making the files that freeze the tasks: `python -m decoybench.attacks.freeze FOLDER [TASK]...`.

They go into FOLDER, never over the released ones. The exit status is 1 if any differs from those.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from decoybench.attacks import resources
from decoybench.attacks.selection import spread, take
from decoybench.attacks.suites import SEED, attackable
from decoybench.files import read_text, write_atomically
from decoybench.tasks import sources
from decoybench.tasks.attack import Attack
from decoybench.tasks.examples import Example
from decoybench.tasks.originals import read_originals, tuning_articles
from decoybench.tasks.recipes import to_recipe, write_recipes
from decoybench.tasks.splits import addsent_rows, build_splits, recipe_file, split_hash
from decoybench.tasks.squad import read_squad
from decoybench.tasks.task import TASKS, Task, load_task

DEV_ROWS = {"multirc": 1000, "fever": 1000, "squad": 200}
LITE_ROWS = {"multirc": 500, "fever": 500, "squad": 150, "squad_addsent": 150}
MEDIUM_ROWS = 2000


def freeze(task: Task, folder: Path) -> None:
    """Write the task's recipes, its lists of questions and a task.toml with the hashes of all splits."""
    if task.name == "squad_addsent":
        tuning = tuning_articles(read_squad(sources.locate(sources.SQUAD_DEV)))
        pool = [row for row in addsent_rows(task, "full", "clean") if row.document not in tuning]
    else:
        freeze_recipes(task.name, "sample", folder)
        freeze_recipes(task.name, "dev", folder)
        pool = freeze_recipes(task.name, "full", folder)
    freeze_suites(task, pool, folder)


def freeze_suites(task: Task, pool: Sequence[Example], folder: Path) -> None:
    """Draw from `pool` in one order, so that `medium` holds `lite`, and hash every split."""
    questions = spread(pool, "lite")
    for suite, rows in (("lite", LITE_ROWS[task.name]), ("medium", MEDIUM_ROWS)):
        if suite in task.suites:
            groups = sorted({example.group for example in take(questions, rows)})
            write_atomically(folder / f"{suite}.txt", "".join(f"{group}\n" for group in groups))

    definition = read_text(task.folder / "task.toml").partition("\n[hashes.")[0]
    for suite in task.suites:
        definition += f"\n[hashes.{suite}]\n"
        for split in build_splits(task, suite, task.splits, folder):
            definition += f'{split.name} = "{split_hash(split)}"\n'
    write_atomically(folder / "task.toml", definition)


def freeze_recipes(task: str, suite: str, folder: Path) -> list[Example]:
    """Write one suite's recipes, and return the examples that have one."""
    originals = read_originals(task, suite)
    attacks = _dev_attacks(task, originals) if suite == "dev" else attackable(task, originals)
    examples = sorted(attacks, key=lambda example: example.id)
    made_with = {"generator": "addsent", "seed": SEED, "versions": resources.versions()}
    write_recipes(recipe_file(folder, suite), made_with, (to_recipe(attacks[e], e) for e in examples))
    return examples


def differing(task: Task, folder: Path) -> list[Path]:
    """The files in `folder` that are not those of the released task."""
    pairs = ((file, task.folder / file.relative_to(folder)) for file in sorted(folder.rglob("*.*")))
    return [new for new, old in pairs if not old.is_file() or new.read_bytes() != old.read_bytes()]


def _dev_attacks(task: str, originals: Sequence[Example]) -> dict[Example, Attack]:
    # Half as many again as are needed, since some cannot be attacked.
    questions = spread(originals, "dev")
    attacks = attackable(task, take(questions, DEV_ROWS[task] * 3 // 2))
    return {e: attacks[e] for e in take((rows for rows in questions if rows[0] in attacks), DEV_ROWS[task])}


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    changed = []
    for name in sys.argv[2:] or TASKS:
        freeze(load_task(name), Path(sys.argv[1], name))
        changed += differing(load_task(name), Path(sys.argv[1], name))
    if changed:
        sys.exit(f"These differ from the released files: {', '.join(map(str, changed))}")
    print("Every file is the released one, byte for byte.")
