"""DeBERTa-v3's attention, which also scores each token against the distance to the other."""

from typing import Any

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from reference.pretrained import LONGEST_INPUT

_SCORES_IN_CACHE = 2**18
"""Heads attend in groups of about this many scores, which then stay in a core's cache."""


def is_deberta_v3(config: Any) -> bool:
    return (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and getattr(config, "position_buckets", 0) > 0
        and not getattr(config, "conv_kernel_size", 0)
    )


def project_only_near_distances(encoder: Any) -> None:
    """transformers projects the vectors of all distances in every layer, however short the batch."""

    def narrow(attention: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        middle = encoder.position_buckets
        attention.pos_ebd_size = reach = min(inputs["relative_pos"].shape[-1], middle)
        return args, inputs | {"rel_embeddings": inputs["rel_embeddings"][middle - reach : middle + reach]}

    for layer in encoder.layer:
        layer.attention.self.register_forward_pre_hook(narrow, with_kwargs=True)


class Distances:
    """One layer's vectors for every distance within a window, projected once."""

    @torch.no_grad()
    def __init__(self, encoder: Any, attention: Any, kind: torch.dtype) -> None:
        middle = encoder.position_buckets
        buckets = make_log_bucket_position(
            torch.arange(-LONGEST_INPUT, LONGEST_INPUT + 1), middle, encoder.max_relative_positions
        )
        rows, vectors = (buckets.long() + middle).clamp(0, 2 * middle - 1), encoder.get_rel_embedding()

        def by_head(layer: Any, order: torch.Tensor) -> torch.Tensor:
            split = layer(vectors).to(kind)[order].unflatten(1, (attention.num_attention_heads, -1))
            return split.transpose(0, 1).contiguous()  # type: ignore[no-any-return]

        self._keys = by_head(attention.key_proj, rows.flip(0))
        self._queries = by_head(attention.query_proj, rows)

    def attend(self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """Each is by head and then by token. `queries` may be the first few alone."""
        heads = max(_SCORES_IN_CACHE // (queries.shape[1] * keys.shape[1]), 1)
        groups = (whole.split(heads) for whole in (queries, keys, values, self._keys, self._queries))
        return torch.cat(list(map(_attend, *groups)))


def _attend(
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    distance_keys: torch.Tensor,
    distance_queries: torch.Tensor,
) -> torch.Tensor:
    scale, asking, length = (3 * queries.shape[-1]) ** -0.5, queries.shape[1], keys.shape[1]
    queries = queries * scale
    # Centred keys give smaller scores, which bf16 rounds less.
    scores = queries @ (keys - keys.mean(dim=1, keepdim=True)).mT
    scores += _by_distance(queries, distance_keys, length)
    # Adding a transposed view is not vectorised, and takes several times as long as the copy.
    scores += _by_distance(keys * scale, distance_queries, asking).mT.contiguous()
    attended: torch.Tensor = scores.softmax(dim=-1) @ values
    return attended


def _by_distance(tokens: torch.Tensor, table: torch.Tensor, others: int) -> torch.Tensor:
    """At [head, i, j], token i times the table's row for j - i. Shifting each row saves a gather."""
    heads, count, _ = tokens.shape
    products = tokens @ table[:, LONGEST_INPUT - count : LONGEST_INPUT + others].mT
    width = count + others
    return products.as_strided((heads, count, others), (count * width, width - 1, 1), count)
