"""An attack on one example, and the splits that are made from it."""

from dataclasses import dataclass

from decoybench.tasks.examples import Example, insert


@dataclass(frozen=True, slots=True)
class Attack:
    distractors: tuple[str, ...]
    """One for an ERASER example, five for a SQuAD question."""
    at: int | None = None
    """Where an ERASER distractor goes: a sentence's start or the context's end. SQuAD's splits say where."""


def attacked(example: Example, attack: Attack, split: str) -> Example:
    """The example as it stands in `clean`, `attacked`, `append-k` or `prepend-k`."""
    if split == "clean":
        return example
    if attack.at is not None:
        return insert(example, attack.distractors[0], attack.at)
    side, _, count = split.partition("-")
    front = 0
    for distractor in attack.distractors[: int(count)]:
        example = insert(example, distractor, front if side == "prepend" else len(example.context))
        front += len(distractor) + 1
    return example
