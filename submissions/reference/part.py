"""What a classifier, a span reader and an extractor have in common: a checkpoint under a small adapter."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch.nn.utils.rnn import pad_sequence

from reference.windows import Window, Windower, by_length

LORA_SCALE = 2.0
"""LoRA's alpha over its rank."""
# Larger batches are no faster on a CPU, and need more padding.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}


class Part(torch.nn.Module, ABC):
    query_first: ClassVar[bool] = True
    trained_whole: ClassVar[tuple[str, ...]]
    """Prefixes of the parameters that are trained directly, not through LoRA."""
    network: Any

    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        self.windower = Windower(checkpoint, self.query_first)

    def windows(self, query: str, context: str) -> list[Window]:
        return self.windower(query, context)

    @abstractmethod
    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        """Logits, with one row for each window."""

    def encode(self, windows: Sequence[Window]) -> dict[str, torch.Tensor]:
        ids = [torch.tensor(window.ids) for window in windows]
        padded = pad_sequence(ids, batch_first=True, padding_value=self.network.config.pad_token_id)
        mask = pad_sequence([torch.ones_like(row) for row in ids], batch_first=True)
        return {"input_ids": padded.to(self.network.device), "attention_mask": mask.to(self.network.device)}

    @torch.inference_mode()
    def read(self, pairs: Sequence[tuple[str, str]]) -> list[list[tuple[Window, torch.Tensor]]]:
        """For each (query, context), all of its windows with their logits."""
        cut = [self.windows(query, context) for query, context in pairs]
        flat = [window for windows in cut for window in windows]
        logits: dict[int, torch.Tensor] = {}
        for batch in by_length(flat, _BATCH_TOKENS[self.network.device.type]):
            logits.update(zip(batch, self([flat[index] for index in batch]).float().cpu(), strict=True))
        in_order = (logits[index] for index in range(len(flat)))
        return [[(window, next(in_order)) for window in windows] for windows in cut]

    @torch.no_grad()
    def merge(self, adapter: dict[str, torch.Tensor]) -> None:
        """Fold trained weights into the checkpoint's, so that they cost nothing when answering."""
        for name, value in adapter.items():
            layer, is_lora, _ = name.partition(".lora_")
            if not is_lora:
                self.get_parameter(name).copy_(value)
            elif ".lora_A." in name:
                up = adapter[name.replace(".lora_A.", ".lora_B.")]
                self.get_parameter(f"{layer}.weight").add_(up.float() @ value.float(), alpha=LORA_SCALE)
