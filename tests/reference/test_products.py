"""Each routine for a matrix product, against torch's own layer."""

import pytest
import torch

from reference.speed import products


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize("routine", ["torch", "onednn", "convolution"])
@pytest.mark.parametrize("rows", [1, 31, 32, 96, 100])
@pytest.mark.parametrize("bias", [True, False])
def test_it_gives_what_the_layers_give(routine, rows, bias, monkeypatch):
    monkeypatch.setattr(products, "routine_for", lambda kind: routine)
    torch.manual_seed(0)
    layers, states = [torch.nn.Linear(40, width, bias) for width in (24, 50)], torch.randn(rows, 40)
    expected = torch.cat([layer(states) for layer in layers], dim=1)
    product = products.Product(torch.float32, *layers)
    torch.testing.assert_close(product(states), expected)
    torch.testing.assert_close(product(states, gelu="none"), torch.nn.functional.gelu(expected))
