"""A BERT-like encoder's layers for answering on a CPU, with no padding."""

from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as Output

from reference.speed.deberta import Distances, is_deberta_v3
from reference.speed.products import ROW_STEP, Product, routine_for


def can_unpad(network: Any) -> bool:
    config = network.config
    known = config.model_type in ("bert", "roberta", "electra") or is_deberta_v3(config)
    return (
        known
        and config.hidden_act == "gelu"
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    )


def _windows(rows: torch.Tensor, lengths: list[int]) -> tuple[torch.Tensor, ...]:
    return tuple(rows[: sum(lengths)].split(lengths))


class _Layer:
    def __init__(self, encoder: Any, layer: Any, kind: torch.dtype) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._distances = Distances(encoder, attention, kind) if hasattr(attention, "query_proj") else None
        ending = "_proj" if self._distances else ""
        query, key, value = (getattr(attention, name + ending) for name in ("query", "key", "value"))
        self._queries, self._keys_and_values = Product(kind, query), Product(kind, key, value)
        self._mix, self._first_norm = (
            Product(kind, layer.attention.output.dense),
            layer.attention.output.LayerNorm,
        )
        self._widen, self._narrow = Product(kind, layer.intermediate.dense), Product(kind, layer.output.dense)
        self._second_norm = layer.output.LayerNorm

    def __call__(self, states: torch.Tensor, lengths: list[int], first_only: bool) -> torch.Tensor:
        """`states` has a row for each token of each window, then any spare rows. It stays in fp32."""
        read = _windows(self._keys_and_values(states), lengths)
        if first_only:
            states = torch.stack([window[0] for window in _windows(states, lengths)])
            lengths = [1] * len(lengths)
        queries = self._queries(states)
        windows = map(self._attend, _windows(queries, lengths), read)
        attended = torch.cat([*windows, queries[sum(lengths) :]])
        states = self._first_norm(states + self._mix(attended))
        result: torch.Tensor = self._second_norm(states + self._narrow(self._widen(states, gelu="none")))
        return result

    def _attend(self, queries: torch.Tensor, read: torch.Tensor) -> torch.Tensor:
        queries = queries.unflatten(1, (self._heads, -1)).transpose(0, 1)
        keys, values = read.unflatten(1, (2, self._heads, -1)).permute(1, 2, 0, 3)
        if self._distances:
            attended = self._distances.attend(queries, keys, values)
        elif queries.dtype == torch.float32:
            attended = scaled_dot_product_attention(queries[None], keys[None], values[None])[0]
        else:
            # Twice as fast as the fused kernel. Centred keys give smaller scores, which bf16 rounds less.
            keys = keys - keys.mean(dim=1, keepdim=True)
            attended = (queries * queries.shape[-1] ** -0.5 @ keys.mT).softmax(dim=-1) @ values
        return attended.transpose(0, 1).flatten(1)


class UnpaddedEncoder(torch.nn.Module):
    """Takes the place of a network's `encoder`. `first_only` keeps just the first token of a window."""

    def __init__(self, encoder: Any, kind: torch.dtype, first_only: bool) -> None:
        super().__init__()
        self._layers = [_Layer(encoder, layer, kind) for layer in encoder.layer]
        self._first_only = first_only
        self._row_step = 1 if routine_for(kind) == "torch" else ROW_STEP

    def forward(self, padded: torch.Tensor, attention_mask: torch.Tensor | None = None, **_: Any) -> Output:
        real = torch.ones(padded.shape[:2], dtype=torch.bool)
        if attention_mask is not None and attention_mask.dim() == 2:
            real = attention_mask.bool()
        elif attention_mask is not None:
            real = attention_mask[:, 0, 0] == attention_mask[:, 0, 0, :1]
        states, lengths = padded[real], real.sum(dim=1).tolist()
        states = pad(states, (0, 0, 0, -len(states) % self._row_step))
        for layer in self._layers:
            states = layer(states, lengths, self._first_only and layer is self._layers[-1])
        windows = states.split(1) if self._first_only else _windows(states, lengths)
        result: Any = pad_sequence(list(windows), batch_first=True)
        return Output(last_hidden_state=result, hidden_states=(result,))
