"""Turning a query and a context of any length into overlapping encoder inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import AutoTokenizer

from reference.pretrained import LONGEST_INPUT
from reference.relevance import most_relevant
from reference.sentences import Span

WINDOW = LONGEST_INPUT
OVERLAP = 64
LONGEST_QUERY = 256


class LongQueryError(ValueError):
    pass


@dataclass(frozen=True)
class Window:
    ids: list[int]
    query_at: int
    query_offsets: list[Span]
    context_at: int
    context_offsets: list[Span]
    """The characters of the whole context that each of this window's context tokens stands for."""
    hints: torch.Tensor | None = None
    """For a part that takes them: one row of word-overlap features a token."""
    hints_under: Callable[[Sequence[bool]], torch.Tensor] | None = None
    """The same, from no more of the context than the tokens that are marked as kept."""

    @property
    def context(self) -> slice:
        return slice(self.context_at, self.context_at + len(self.context_offsets))


class Windower:
    """Cuts windows itself, as some releases of `tokenizers` lose the end of an overflowing input."""

    one_window = False
    """Whether a long context gives only its sentences that are most relevant to the query."""

    def __init__(self, checkpoint: Path, query_first: bool) -> None:
        self._tokenizer = tokenizer = AutoTokenizer.from_pretrained(checkpoint)
        self.query_first = query_first
        # BERT has one separator between its two texts, and RoBERTa two. T5 has only an end.
        self._between = [tokenizer.sep_token_id] * (tokenizer.num_special_tokens_to_add(True) - 2)
        self._opening = [] if tokenizer.cls_token_id is None else [tokenizer.cls_token_id]
        self._closing = tokenizer.eos_token_id if tokenizer.sep_token_id is None else tokenizer.sep_token_id
        self._controls = dict.fromkeys(tokenizer.all_special_ids, tokenizer.unk_token_id)
        self.mask_token: int = tokenizer.mask_token_id

    def __call__(self, query: str, context: str) -> list[Window]:
        query_ids, query_offsets = self._tokens(query)
        if len(query_ids) > LONGEST_QUERY:
            raise LongQueryError(
                f"the query, with any candidate, has {len(query_ids)} tokens; the most is {LONGEST_QUERY}"
            )
        ids, offsets = self._tokens(context)
        room = WINDOW - len(query_ids) - len(self._between) - 2
        if self.one_window:
            kept = most_relevant(query, context, offsets, room)
            ids, offsets = [ids[token] for token in kept], [offsets[token] for token in kept]
        windows = []
        for start in range(0, max(len(ids) - OVERLAP, 1), room - OVERLAP):
            piece = ids[start : start + room]
            first, second = (query_ids, piece) if self.query_first else (piece, query_ids)
            places = len(self._opening), len(self._opening) + len(first) + len(self._between)
            query_at, context_at = places if self.query_first else places[::-1]
            joined = [*self._opening, *first, *self._between, *second, self._closing]
            windows.append(Window(joined, query_at, query_offsets, context_at, offsets[start : start + room]))
        return windows

    def _tokens(self, text: str) -> tuple[list, list]:  # type: ignore[type-arg]
        # A "</s>" in the data is text, not a separator.
        encoded = self._tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        # That option misses those that are also in the vocabulary, as DeBERTa's and T5's are.
        return [self._controls.get(token, token) for token in encoded["input_ids"]], encoded["offset_mapping"]
