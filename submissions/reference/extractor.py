"""The extractor: which of the context's tokens should the predictor read?"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from reference.hints import HINTS, character_hints
from reference.part import Part
from reference.sentences import Span, sentence_spans
from reference.windows import Window


class Extractor(Part):
    """The first `layers` of an encoder, with a logit for keeping each token."""

    trained_whole = ("hint_embedding.", "head.")

    def __init__(self, checkpoint: Path, layers: int) -> None:
        super().__init__(checkpoint)
        self.network = AutoModel.from_pretrained(
            checkpoint, add_pooling_layer=False, num_hidden_layers=layers
        )
        self.hint_embedding = torch.nn.Linear(HINTS, self.network.config.hidden_size, bias=False)
        self.head = torch.nn.Linear(self.network.config.hidden_size, 1)
        torch.nn.init.normal_(self.hint_embedding.weight, std=0.02)

    def windows(self, query: str, context: str) -> list[Window]:
        query_hints, context_hints = character_hints(query, context)
        windows = []
        for window in super().windows(query, context):
            hints = torch.zeros(len(window.ids), HINTS)
            asked = slice(window.query_at, window.query_at + len(window.query_offsets))
            hints[asked] = query_hints[[start for start, _ in window.query_offsets]]
            hints[window.context] = context_hints[[start for start, _ in window.context_offsets]]
            windows.append(replace(window, hints=hints))
        return windows

    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        inputs = self.encode(windows)
        words = self.network.get_input_embeddings()(inputs["input_ids"])
        hints = pad_sequence([w.hints for w in windows if w.hints is not None], batch_first=True)
        embedded = words + self.hint_embedding(hints.to(words.device))
        states = self.network(inputs_embeds=embedded, attention_mask=inputs["attention_mask"])
        logits: torch.Tensor = self.head(states.last_hidden_state)
        return logits.squeeze(-1).float()

    def rationales(self, pairs: Sequence[tuple[str, str]]) -> list[list[Span]]:
        return [
            kept_spans(context, windows)
            for (_, context), windows in zip(pairs, self.read(pairs), strict=True)
        ]


def kept_spans(context: str, windows: Sequence[tuple[Window, torch.Tensor]]) -> list[Span]:
    """Round the mask a sentence at a time, so that the predictor never reads a sentence with holes in it.

    A sentence stays if its tokens' mean logit is not negative. The best one always stays.
    """
    sentences = sentence_spans(context)
    starts = [start for start, _ in sentences]
    scores: list[list[float]] = [[] for _ in sentences]
    for window, logits in windows if sentences else ():
        for (start, _), logit in zip(window.context_offsets, logits[window.context].tolist(), strict=True):
            scores[max(bisect_right(starts, start) - 1, 0)].append(logit)
    means = [sum(logits) / max(len(logits), 1) for logits in scores]
    bar = min(0.0, max(means, default=0.0))
    spans: list[Span] = []
    for index, (start, end) in enumerate(sentences):
        if means[index] >= bar:
            follows_kept = index > 0 and means[index - 1] >= bar
            spans.append((spans.pop()[0] if follows_kept else start, end))
    return spans
