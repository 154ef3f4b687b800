"""Matrix products on a CPU, each by the fastest routine.

On AMD processors with AVX-512, torch's own product is about half as fast as oneDNN's. With AVX2 alone it is
no slower, but oneDNN's 1x1 convolution, which is the same sum, is about a fifth faster than either.
"""

from typing import Literal

import torch
from torch.nn.functional import linear, pad

Routine = Literal["torch", "onednn", "convolution"]
_USUAL_TOKENS = 1024
ROW_STEP = 32
"""oneDNN compiles a kernel for each number of rows, which can take as long as a batch. So there are few."""
_ONE_BY_ONE = [0, 0], [1, 1], [1, 1], 1
"""A convolution's padding, stride, dilation and groups."""


def routine_for(kind: torch.dtype) -> Routine:
    if kind != torch.float32 or torch.backends.cpu.get_cpu_capability() == "AVX512":
        return "onednn"
    return "convolution" if torch.cpu.get_capabilities().get("sse4a") else "torch"  # only AMD has SSE4a


class Product:
    """Linear layers that take one input, as one matrix product."""

    def __init__(self, kind: torch.dtype, *layers: torch.nn.Linear) -> None:
        self._weight = torch.cat([layer.weight.detach() for layer in layers]).to(kind)
        self._routine = routine_for(kind)
        if self._routine == "onednn":
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, _USUAL_TOKENS)
        elif self._routine == "convolution":
            kernel = self._weight[..., None, None].contiguous(memory_format=torch.channels_last)
            shape = [_USUAL_TOKENS // ROW_STEP, kernel.shape[1], ROW_STEP, 1]
            self._weight = torch.ops.mkldnn._reorder_convolution_weight(kernel, *_ONE_BY_ONE, shape)
        biases = [layer.bias.detach() for layer in layers if layer.bias is not None]
        self._bias, self._kind = torch.cat(biases).to(kind) if biases else None, kind

    def __call__(self, states: torch.Tensor, gelu: str | None = None) -> torch.Tensor:
        """`gelu` applies that function too, with this approximation: "none" or "tanh"."""
        if self._routine != "onednn":
            plain = self._routine == "torch"
            product = linear(states, self._weight, self._bias) if plain else self._convolve(states)
            return torch.nn.functional.gelu(product, approximate=gelu) if gelu else product
        then: tuple[str, list[float], str] = ("gelu", [], gelu) if gelu else ("none", [], "")
        result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            states.to(self._kind), self._weight, self._bias, *then
        )
        return result

    def _convolve(self, rows: torch.Tensor) -> torch.Tensor:
        """Always as images of one size: another may need another layout, at ten times the product's cost."""
        whole = pad(rows, (0, 0, 0, spare)) if (spare := -len(rows) % ROW_STEP) else rows
        images = whole.reshape(-1, ROW_STEP, 1, rows.shape[1]).permute(0, 3, 1, 2)
        convolved: torch.Tensor = torch.ops.mkldnn._convolution_pointwise(
            images, self._weight, self._bias, *_ONE_BY_ONE, "none", [], ""
        )
        return convolved.permute(0, 2, 3, 1).flatten(0, 2)[: len(rows)]
