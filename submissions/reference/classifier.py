"""The predictor for MultiRC and FEVER: does the context entail the query?"""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification

from reference.part import Part
from reference.windows import Window

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET = re.compile("|".join(_BRACKETS))


class Classifier(Part):
    """An NLI checkpoint, whose logit is entailment against the rest."""

    query_first = False
    trained_whole = ("network.classifier.out_proj.",)

    def __init__(self, checkpoint: Path) -> None:
        super().__init__(checkpoint)
        self.network = AutoModelForSequenceClassification.from_pretrained(checkpoint)
        labels = {label.lower(): index for label, index in self.network.config.label2id.items()}
        self._entailment = labels.pop("entailment")
        self._others = list(labels.values())
        # The head reads the first token alone, so most of the last layer can skip the others.
        self.network.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
            lambda _, inputs: tuple(states[:, :1] for states in inputs)
        )

    def windows(self, query: str, context: str) -> list[Window]:
        return super().windows(query, _BRACKET.sub(lambda match: _BRACKETS[match[0]], context))

    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        logits: torch.Tensor = self.network(**self.encode(windows)).logits.float()
        return logits[:, self._entailment] - logits[:, self._others].logsumexp(dim=1)

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How likely each query is to hold. One window that supports it is enough."""
        return [max(logit.sigmoid().item() for _, logit in windows) for windows in self.read(pairs)]
