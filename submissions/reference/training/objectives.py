"""What each kind of part is taught: the targets of an example's windows, and the loss on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from decoybench.tasks.examples import LABELS, Example
from reference.classifier import Classifier
from reference.model import full_query
from reference.part import Part
from reference.span_reader import SpanReader
from reference.training.data import overlaps
from reference.windows import Window

_AFFIRMING = {labels[0] for labels in LABELS.values()}


@dataclass(frozen=True)
class Lesson:
    window: Window
    target: torch.Tensor


def lessons(part: Part, example: Example) -> list[Lesson]:
    windows = part.windows(full_query(example.query, example.candidate), example.context)
    if isinstance(part, Classifier):
        # The label is a fact about the evidence, so only the window that holds most of it is taught.
        window = max(
            windows, key=lambda w: sum(overlaps(t, example.evidence_spans) for t in w.context_offsets)
        )
        return [Lesson(window, torch.tensor(float(example.answers[0] in _AFFIRMING)))]
    if isinstance(part, SpanReader):
        start, end = example.answer_spans[0]
        for window in windows:
            offsets = window.context_offsets
            inside = [index for index, token in enumerate(offsets) if overlaps(token, [(start, end)])]
            if inside and offsets[0][0] <= start and end <= offsets[-1][1]:
                return [Lesson(window, torch.tensor([inside[0], inside[-1]]))]
        return []
    # Attack supervision: keep every token but the distractors'.
    return [
        Lesson(w, torch.tensor([float(not overlaps(t, example.attack_spans)) for t in w.context_offsets]))
        for w in windows
        if w.context_offsets
    ]


def loss(part: Part, batch: Sequence[Lesson]) -> torch.Tensor:
    """The summed loss of the batch's lessons."""
    losses = []
    for lesson, logits in zip(batch, part([lesson.window for lesson in batch]), strict=True):
        target = lesson.target.to(logits.device)
        if isinstance(part, Classifier):
            losses.append(functional.binary_cross_entropy_with_logits(logits, target))
        elif isinstance(part, SpanReader):
            losses.append(functional.cross_entropy(logits[lesson.window.context].T, target))
        else:
            each = functional.binary_cross_entropy_with_logits(
                logits[lesson.window.context], target, reduction="sum"
            )
            # A fixed divisor, so that a distractor weighs as much in a long context as in a short one.
            losses.append(each / 100)
    return torch.stack(losses).sum()
