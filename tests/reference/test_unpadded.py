"""The CPU's own encoder, against the one in transformers."""

import pytest
import torch

from reference.classifier import Classifier
from reference.span_reader import SpanReader
from reference.speed.precision import has_bf16
from reference.speed.unpadded import UnpaddedEncoder, can_unpad

pytestmark = pytest.mark.models
PAIRS = [("Who built it?", "Zoë Marlin built the lighthouse. " * n) for n in (1, 9, 0, 4, 120)]
CLOSE = {torch.float32: 1e-4, torch.bfloat16: 0.1}


def logits(part):
    """Without those of the padding."""
    read = [pair for windows in part.read(PAIRS) for pair in windows]
    return [row[: len(window.ids)] if row.dim() else row for window, row in read]


@pytest.mark.parametrize("precision", CLOSE)
@pytest.mark.parametrize("role", [Classifier, SpanReader])
@pytest.mark.parametrize("kind", ["bert", "deberta-v2", "electra", "roberta"])
def test_it_gives_the_logits_of_transformers(kind, role, precision, tiny_encoder):
    torch.manual_seed(0)
    part = role(tiny_encoder(kind)).eval()
    base = part.network.base_model
    if not can_unpad(base) or (precision == torch.bfloat16 and not has_bf16()):
        pytest.skip("not on this processor")
    expected = logits(part)
    base.encoder = UnpaddedEncoder(base.encoder, precision, first_only=role is Classifier)
    torch.testing.assert_close(logits(part), expected, atol=CLOSE[precision], rtol=0)


def test_deberta_s_heads_attend_alike_one_at_a_time(tiny_encoder, monkeypatch):
    monkeypatch.setattr("reference.speed.deberta._SCORES_IN_CACHE", 1)
    test_it_gives_the_logits_of_transformers("deberta-v2", SpanReader, torch.float32, tiny_encoder)


def test_another_activation_is_left_to_transformers(tiny_encoder):
    network = SpanReader(tiny_encoder("bert")).network
    network.config.hidden_act = "relu"
    assert not can_unpad(network)
