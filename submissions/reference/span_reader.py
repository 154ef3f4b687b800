"""The predictor for SQuAD: which span of the context answers the query?"""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForQuestionAnswering

from reference.part import Part
from reference.windows import Window

LONGEST_ANSWER = 30


class SpanReader(Part):
    trained_whole = ("network.qa_outputs.",)

    def __init__(self, checkpoint: Path) -> None:
        super().__init__(checkpoint)
        # Start and end, also on a checkpoint whose own head has another number of labels.
        self.load_network(AutoModelForQuestionAnswering, checkpoint, num_labels=2)

    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        output = self.network(**self.encode(windows))
        return torch.stack([output.start_logits, output.end_logits], dim=-1).float()

    def answers(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, float]]:
        """Each answer with its probability. Every question has one, so "no answer" is not on offer."""
        results = []
        for (_, context), windows in zip(pairs, self.read(pairs), strict=True):
            start, end, probability = best_span(windows)
            results.append((context[start:end].strip(), probability))
        return results


def best_span(windows: Sequence[tuple[Window, torch.Tensor]]) -> tuple[int, int, float]:
    """The characters of the best-scored span of any window, and its probability among that window's."""
    best, result = -torch.inf, (0, 0, 0.0)
    for window, logits in windows:
        if not window.context_offsets:
            continue
        starts, ends = logits[window.context].unbind(dim=1)
        scores = starts[:, None] + ends[None, :]
        allowed = torch.ones_like(scores, dtype=torch.bool).triu().tril(LONGEST_ANSWER - 1)
        scores = scores.masked_fill(~allowed, -torch.inf).flatten()
        index = int(scores.argmax())
        if scores[index] > best:
            best = float(scores[index])
            first, last = (window.context_offsets[token] for token in divmod(index, len(starts)))
            result = (first[0], last[1], float(scores.softmax(dim=0)[index]))
    return result
