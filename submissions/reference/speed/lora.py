"""LoRA's layers in fewer passes over memory, for training in bf16 on a CPU.

PEFT's own forward copies its input to fp32 and back, and scales and adds apart from the product.
"""

from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch

from reference.speed.swapping import swapped


def _forward(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    rows = inputs.flatten(0, -2).bfloat16()
    down, up = layer.lora_A["default"](rows), layer.lora_B["default"].weight
    outputs = torch.addmm(layer.base_layer(rows), down, up.T * layer.scaling["default"])
    return outputs.view(*inputs.shape[:-1], -1)


def lean_lora(encoder: torch.nn.Module) -> AbstractContextManager[None]:
    return swapped({m: partial(_forward, m) for m in encoder.modules() if hasattr(m, "lora_A")})
