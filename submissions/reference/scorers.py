"""How well each sentence fits its query, by a Hugging Face checkpoint as it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import normalize
from transformers import AutoModel, AutoModelForSequenceClassification

from reference.pretrained import load_network, load_tokenizer, longest_input
from reference.speed.batches import BATCH_TOKENS, by_length
from reference.speed.lanes import in_lanes, in_turn
from reference.speed.unpadded import UnpaddedEncoder, can_unpad

Inputs = dict[str, list[int]]
POOLINGS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
    "max": lambda states: states.amax(dim=0),
    "mean": lambda states: states.mean(dim=0),
}
_REMEMBERED = 20_000
"""Texts whose embeddings are kept from one request to the next."""


class Scorer(ABC):
    """Always in fp32, so that which side of a threshold a sentence falls on does not go by the hardware."""

    lowest = 0.0
    """Of its scores. The highest is 1."""

    def __init__(self, network: Any, folder: Path, first_only: bool) -> None:
        """`first_only` says that of a BERT-like encoder's output only the first token is read."""
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network, self._tokenizer = network.to(self.device).eval(), load_tokenizer(folder)
        self._limit = longest_input(network, self._tokenizer)
        pad = self._tokenizer.pad_token_id
        # A decoder finds its last token by the padding that its own configuration names.
        pads = pad is not None and pad == getattr(network.config, "pad_token_id", None)
        self._pad: int = pad if pads else 0
        self._batch_tokens = BATCH_TOKENS[self.device] if pads else 0
        base = network.base_model
        if self.device == "cpu" and can_unpad(base):
            base.encoder = UnpaddedEncoder(base.encoder, torch.float32, first_only)

    @abstractmethod
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A score for each (query, sentence). A sentence that fills several windows gets its best."""

    @abstractmethod
    def _outputs(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """One row for each window."""

    def _read(self, *sides: Sequence[str], lead: int = 0) -> list[torch.Tensor]:
        """For each text of the last side, a row for each window. All repeat its first `lead` characters."""
        if not sides[0]:
            return []
        encoded = self._tokenizer(*map(list, sides), return_attention_mask=True, verbose=False)
        cut = []
        for at, encoding in enumerate(encoded.encodings):
            tokens = zip(encoding.sequence_ids, encoding.offsets, strict=True)
            inside = [n for n, (side, span) in enumerate(tokens) if side == len(sides) - 1 and span[1] > lead]
            cut.append(_windows({name: rows[at] for name, rows in encoded.items()}, inside, self._limit))
        flat = [window for windows in cut for window in windows]
        batches = list(by_length([len(window["input_ids"]) for window in flat], self._batch_tokens))
        run = in_lanes if self.device == "cpu" else in_turn
        results = run(self._run, [[flat[at] for at in batch] for batch in batches])
        rows = torch.cat(list(results))[torch.tensor([at for batch in batches for at in batch]).argsort()]
        if not rows.isfinite().all():
            raise ValueError("the network's output is not a number: its weights may be damaged")
        return list(rows.split([len(windows) for windows in cut]))

    @torch.inference_mode()
    def _run(self, windows: Sequence[Inputs]) -> torch.Tensor:
        longest = max(len(window["input_ids"]) for window in windows)
        batch = {}
        for name in windows[0]:
            filler = [self._pad if name == "input_ids" else 0]
            rows = [window[name] + filler * (longest - len(window[name])) for window in windows]
            batch[name] = torch.tensor(rows, device=self.device)
        return self._outputs(batch).cpu()


class CrossEncoder(Scorer):
    """The probability of one label, with the query read first."""

    def __init__(self, folder: Path, true_label: int = 0) -> None:
        super().__init__(load_network(AutoModelForSequenceClassification, folder), folder, first_only=True)
        self._true_label = true_label

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        distinct = list(dict.fromkeys(pairs))
        read = self._read([query for query, _ in distinct], [sentence for _, sentence in distinct])
        # In double precision, or all confident scores would tie at 1.
        scores = dict(zip(distinct, (float(rows.double().sigmoid().max()) for rows in read), strict=True))
        return [scores[pair] for pair in pairs]

    def _outputs(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """The label's log-odds."""
        logits: torch.Tensor = self._network(**batch).logits
        others = [label for label in range(logits.shape[1]) if label != self._true_label]
        if not others or self._network.config.problem_type == "multi_label_classification":
            return logits[:, self._true_label]
        return logits[:, self._true_label] - logits[:, others].logsumexp(dim=1)


class Embedder(Scorer):
    """The cosine of the two texts' embeddings. A query that fills several windows is their mean."""

    lowest = -1.0

    def __init__(
        self, folder: Path, pooling: str, longest: int | None = None, prompts: tuple[str, str] = ("", "")
    ) -> None:
        """`prompts` go before a query and before a sentence."""
        super().__init__(load_network(AutoModel, folder, ("pooler.",)), folder, first_only=pooling == "cls")
        self._pool, self._prompts = POOLINGS[pooling], prompts
        self._limit = min(self._limit, longest or self._limit)
        self._known: dict[tuple[str, str], torch.Tensor] = {}

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        queries, sentences = (
            self._embed(prompt, [pair[side] for pair in pairs]) for side, prompt in enumerate(self._prompts)
        )
        return [
            float((sentence @ normalize(query.mean(dim=0), dim=0)).max())
            for query, sentence in zip(queries, sentences, strict=True)
        ]

    def _embed(self, prompt: str, texts: Sequence[str]) -> list[torch.Tensor]:
        new = [text for text in dict.fromkeys(texts) if (prompt, text) not in self._known]
        read = self._read([prompt + text for text in new], lead=len(prompt))
        self._known |= {(prompt, text): rows for text, rows in zip(new, read, strict=True)}
        return [self._known[prompt, text] for text in texts]

    def _outputs(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        states, lengths = self._network(**batch).last_hidden_state, batch["attention_mask"].sum(dim=1)
        return normalize(torch.stack([self._pool(row[:n]) for row, n in zip(states, lengths, strict=True)]))


def _windows(inputs: Inputs, inside: Sequence[int], limit: int) -> list[Inputs]:
    """Overlapping shares of the tokens `inside`, each with all the others around it."""
    if (length := len(inputs["input_ids"])) <= limit:
        return [inputs]
    if (room := limit - (length - len(inside))) < limit // 8:
        raise ValueError(
            f"the query, with any candidate, takes {limit - room} tokens, which leaves too few "
            f"of the model's {limit} for a sentence"
        )
    start, end, overlap = inside[0], inside[-1] + 1, room // 6
    return [
        {name: row[:start] + row[at : min(at + room, end)] + row[end:] for name, row in inputs.items()}
        for at in range(start, end - overlap, room - overlap)
    ]
