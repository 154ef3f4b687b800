"""Pairs to learn from: two queries on one context, where the first's distractor answers the second."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from decoybench.errors import DecoybenchError
from decoybench.sdk import sentence_spans
from decoybench.support.text import Notify
from decoybench.tasks.attack import attacked
from decoybench.tasks.catalogue import load_task
from decoybench.tasks.examples import Example
from decoybench.tasks.training_pairs import recipe_path, training_pairs, with_answer_span
from reference.training import data, records
from reference.training.recipe import Stage

_MOST_MISSES = 200
"""So many examples in a row that give no pair mean that none will."""


@dataclass(frozen=True)
class Pair:
    original: Example
    """Its attack spans are the twin's evidence."""
    query: str
    candidate: str | None
    answer: str | None = None
    """Only a written pair's is known."""

    def examples(self, other_sentences: int | None, rng: random.Random) -> tuple[Example, Example]:
        first = self.original if other_sentences is None else data.crop(self.original, other_sentences, rng)
        spans: dict[str, Any] = {"evidence_spans": first.attack_spans, "attack_spans": (), "answer_spans": ()}
        twin = replace(first, query=self.query, candidate=self.candidate, answers=(), **spans)
        if self.answer is None:
            return first, twin
        twin = replace(twin, answers=(self.answer,))
        return first, with_answer_span(twin) if first.answer_spans else twin


class PairSource:
    """Each stage gets the pairs that follow those of the stage before."""

    def __init__(self, pools: Mapping[str, Sequence[Example]], seed: int, notify: Notify) -> None:
        # A generator does nothing until it is read, so a source that no stage names costs nothing.
        self._tasks = list(pools)
        self._streams = {
            (task, source.__name__): source(task, pool, random.Random(f"{seed}:{task}"), notify)
            for task, pool in pools.items()
            for source in (written, generated, shared)
        }

    def files(self) -> dict[str, dict[str, Any]]:
        return {task: records.describe(recipe_path(load_task(task))) for task in self._tasks}

    def examples(self, stage: Stage, task_weights: Mapping[str, int], rng: random.Random) -> list[Example]:
        assert stage.pairs and stage.examples
        shares = stage.pairs.model_dump()
        pairs = [
            next(self._streams[task, source])
            for task in self._tasks
            for source in rng.choices(
                [*shares], [*shares.values()], k=stage.examples * task_weights.get(task, 1)
            )
        ]
        rng.shuffle(pairs)
        return [example for pair in pairs for example in pair.examples(stage.other_sentences, rng)]

    def among(self, examples: Sequence[Example], stage: Stage, rng: random.Random) -> list[Example]:
        """A reader's examples and its written pairs, shuffled, with each pair's two side by side."""
        pairs = [
            next(self._streams[task, "written"]) for task in self._tasks for _ in range(stage.written or 0)
        ]
        groups = [*zip(examples), *(pair.examples(stage.other_sentences, rng) for pair in pairs)]
        return [example for group in rng.sample(groups, len(groups)) for example in group]


def written(task: str, pool: Sequence[Example], rng: random.Random, notify: Notify) -> Iterator[Pair]:
    items = training_pairs(load_task(task), pool, notify)
    while True:
        for example, item in rng.sample(items, len(items)):
            yield Pair(item.written(with_evidence(example)), item.query, example.candidate, item.answer)


def generated(task: str, pool: Sequence[Example], rng: random.Random, _: Notify) -> Iterator[Pair]:
    from decoybench.attacks.families.addsent import attack_examples

    while True:
        for _miss in range(_MOST_MISSES):
            example = with_evidence(rng.choice(pool))
            (attack,) = attack_examples(task, [example], seed=rng.getrandbits(32))
            if attack and attack.twin:
                yield Pair(attacked(example, attack, rng.choice(["start", "end"])), attack.twin, None)
                break
        else:
            raise DecoybenchError(f"The generator attacks none of {_MOST_MISSES} {task} training examples.")


def shared(task: str, pool: Sequence[Example], rng: random.Random, _: Notify) -> Iterator[Pair]:
    by_context = defaultdict(list)
    for example in pool:
        by_context[example.context].append(example)
    while True:
        for _miss in range(_MOST_MISSES):
            first = with_evidence(rng.choice(pool))
            second = with_evidence(rng.choice(by_context[first.context]))
            ours, theirs = first.evidence_spans, second.evidence_spans
            if ours and theirs and not any(data.overlaps(span, ours) for span in theirs):
                yield Pair(replace(first, attack_spans=theirs), second.query, second.candidate)
                break
        else:
            raise DecoybenchError(f"No two {task} training queries share a context and differ in evidence.")


def with_evidence(example: Example) -> Example:
    """Where a data set marks only the answer, its sentence is the evidence."""
    holding = (s for s in sentence_spans(example.context) if data.overlaps(s, example.answer_spans[:1]))
    return replace(example, evidence_spans=example.evidence_spans or tuple(holding))
