"""Training through frozen layers in bf16 on a CPU, with each matrix laid out once for either direction."""

from contextlib import AbstractContextManager
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch

from reference.speed.products import Product
from reference.speed.swapping import frozen_layers, swapped


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, forwards: Product, backwards: Product, inputs: torch.Tensor) -> torch.Tensor:
        ctx.backwards = backwards
        return forwards(inputs.contiguous())

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[None, None, torch.Tensor]:
        return None, None, ctx.backwards(gradients[0].contiguous())


def frozen_in_bf16(encoder: torch.nn.Module) -> AbstractContextManager[None]:
    def forward(layer: torch.nn.Linear) -> partial[Any]:
        transposed: Any = SimpleNamespace(weight=layer.weight.T.contiguous(), bias=None)
        return partial(_Linear.apply, Product(torch.bfloat16, layer), Product(torch.bfloat16, transposed))

    return swapped({layer: forward(layer) for layer in frozen_layers(encoder)})
