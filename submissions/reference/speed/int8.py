"""Training through frozen layers in 8-bit arithmetic, for CPUs that have VNNI but no AMX.

The adapter and its gradients stay in fp32; only the products with the checkpoint's matrices are coarse.
"""

from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch

from reference.speed.swapping import frozen_layers, swapped

Quantised = tuple[torch.Tensor, torch.Tensor]


def _quantise(rows: torch.Tensor) -> Quantised:
    scale = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_min(1e-30) / 127
    return (rows / scale).round_().to(torch.int8), scale


def _product(inputs: torch.Tensor, matrix: Quantised) -> torch.Tensor:
    rows, scale = _quantise(inputs.reshape(-1, inputs.shape[-1]))
    product = torch._int_mm(rows, matrix[0].t()).float().mul_(scale).mul_(matrix[1].t())
    return product.view(*inputs.shape[:-1], -1)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, matrix: Quantised, transposed: Quantised, bias: torch.Tensor | None, inputs: torch.Tensor
    ) -> torch.Tensor:
        ctx.transposed = transposed
        product = _product(inputs, matrix)
        return product if bias is None else product.add_(bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[None, None, None, torch.Tensor]:
        return None, None, None, _product(gradients[0], ctx.transposed)


def frozen_in_int8(encoder: torch.nn.Module) -> AbstractContextManager[None]:
    def forward(layer: torch.nn.Linear) -> partial[Any]:
        matrices = _quantise(layer.weight), _quantise(layer.weight.t().contiguous())
        return partial(_Linear.apply, *matrices, layer.bias)

    return swapped({layer: forward(layer) for layer in frozen_layers(encoder)})
