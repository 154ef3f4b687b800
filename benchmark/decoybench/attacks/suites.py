"""Running the generator over a suite's examples."""

from collections.abc import Sequence

from decoybench.attacks.addsent import attack_examples
from decoybench.tasks.attack import Attack
from decoybench.tasks.examples import Example

SEED = 0


def attackable(task: str, examples: Sequence[Example]) -> dict[Example, Attack]:
    """Attacks on the examples that allow one. A MultiRC question is kept whole or not at all."""
    attacks = dict(zip(examples, attack_examples(task, examples, seed=SEED), strict=True))
    left_out = {example.group for example, attack in attacks.items() if attack is None}
    return {e: attack for e, attack in attacks.items() if attack and e.group not in left_out}
