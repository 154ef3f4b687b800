"""Running some layers by other arithmetic for a while."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch


def frozen_layers(encoder: torch.nn.Module) -> list[torch.nn.Linear]:
    return [m for m in encoder.modules() if isinstance(m, torch.nn.Linear) and not m.weight.requires_grad]


@contextmanager
def swapped(forwards: Mapping[Any, Callable[..., Any]]) -> Iterator[None]:
    """Each layer has the given `forward` until the block ends."""
    for layer, forward in forwards.items():
        vars(layer)["forward"] = forward
    try:
        yield
    finally:
        for layer in forwards:
            del vars(layer)["forward"]
