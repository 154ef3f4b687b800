"""Drawing, attacking and cropping the training examples of a stage."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count, islice

from decoybench.errors import DecoybenchError
from decoybench.tasks.attack import Attack, attacked
from decoybench.tasks.examples import LABELS, Example, Span, insert
from reference.sentences import sentence_spans


def endless(task: str, examples: Sequence[Example], balanced: bool, seed: int) -> Iterator[Example]:
    """Epoch after shuffled epoch; if `balanced`, the labels take turns."""

    def epochs(rows: Sequence[Example]) -> Iterator[Example]:
        for epoch in count():
            yield from random.Random(f"{seed}:{task}:{epoch}").sample(rows, len(rows))

    if not balanced or task not in LABELS:
        return epochs(examples)
    streams = [epochs([row for row in examples if row.answers[0] == label]) for label in LABELS[task]]
    return (row for turn in zip(*streams, strict=True) for row in turn)


def draw(task: str, stream: Iterator[Example], size: int, share: float, rng: random.Random) -> list[Example]:
    """The stream's next `size` examples, `share` of them attacked."""
    wanted = round(size * share)
    drawn: list[Example] = []
    while len(drawn) < wanted:
        from decoybench.attacks.addsent import attack_examples

        rows = list(islice(stream, max(wanted - len(drawn), 16)))
        attacks = attack_examples(task, rows, seed=rng.getrandbits(32))
        if not any(attacks):
            raise DecoybenchError(f"The generator attacks none of {len(rows)} {task} training rows in a row.")
        drawn += [plant(row, attack, rng) for row, attack in zip(rows, attacks, strict=True) if attack]
    return [*drawn[:wanted], *islice(stream, size - wanted)]


def plant(example: Example, attack: Attack, rng: random.Random) -> Example:
    """ERASER's distractor goes where the generator put it. Of SQuAD's, one or more go to random places."""
    if attack.at is not None:
        return attacked(example, attack, "attacked")
    number = rng.choice([1, rng.randint(2, len(attack.distractors))])
    places = [
        start
        for start, _ in sentence_spans(example.context)
        if not any(first < start < last for first, last in example.answer_spans)
    ]
    chosen = sorted(rng.choices([*places, len(example.context)], k=number), reverse=True)
    for distractor, at in zip(attack.distractors, chosen, strict=False):
        example = insert(example, distractor, at)
    return example


def overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def crop(example: Example, other_sentences: int, rng: random.Random) -> Example:
    """Keep the sentences that matter and a few others: a short input teaches more for its cost."""
    sentences = sentence_spans(example.context)
    needed = (*example.evidence_spans, *example.answer_spans, *example.attack_spans)
    others = [span for span in sentences if not overlaps(span, needed)]
    dropped = rng.sample(others, max(len(others) - rng.randint(0, other_sentences), 0))
    kept = [span for span in sentences if span not in dropped]
    starts = list(accumulate((end - start + 1 for start, end in kept), initial=0))

    def moved(spans: Iterable[Span]) -> tuple[Span, ...]:
        pieces = [
            [
                (max(first, start) - start + new, min(last, end) - start + new)
                for (start, end), new in zip(kept, starts, strict=False)
                if overlaps((first, last), [(start, end)])
            ]
            for first, last in spans
        ]
        return tuple((found[0][0], found[-1][1]) for found in pieces if found)

    return replace(
        example,
        context=" ".join(example.context[start:end] for start, end in kept),
        evidence_spans=moved(example.evidence_spans),
        answer_spans=moved(example.answer_spans),
        attack_spans=moved(example.attack_spans),
        sentence_starts=(),
    )
