"""A model for `decoybench.sdk.serve`, put together from trained parts."""

import gc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers.modeling_utils  # noqa: F401  # slow, so before the greeting: a copy may start early

from decoybench import sdk
from reference.classifier import Classifier, Labeller
from reference.extractor import Extractor
from reference.part import Part
from reference.rationale_model import RationaleModel
from reference.sentences import Span
from reference.span_reader import SpanReader
from reference.speed.precision import fastest_precision, has_bf16, run_in_half
from reference.speed.unpadded import UnpaddedEncoder, can_unpad
from reference.t5_classifier import T5Classifier, prompt
from reference.weights import load_part, read_settings

LABELS = {"multirc": ("True", "False"), "fever": ("SUPPORTS", "REFUTES")}


def full_query(query: str, candidate: str | None) -> str:
    """MultiRC's candidate answer is read as part of the query."""
    return f"{query} {candidate}" if candidate else query


def query_for(part: Part | None, query: str, candidate: str | None) -> str:
    return (prompt if isinstance(part, T5Classifier) else full_query)(query, candidate)


def answer_with(predictor: Part | None, task: str, pairs: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    """The protocol's predictions for each (query, context)."""

    def label(probability: float) -> dict[str, Any]:
        return {"answer": LABELS[task][probability < 0.5], "confidence": max(probability, 1 - probability)}

    if isinstance(predictor, SpanReader):
        return [{"answer": text, "confidence": p} for text, p in predictor.answers(pairs)]
    if isinstance(predictor, Labeller):
        return [label(p) for p in predictor.probabilities(pairs)]
    if isinstance(predictor, RationaleModel):
        return [label(p) | {"rationale": spans} for p, spans in predictor.answers(pairs)]
    raise LookupError(f"the weights hold no predictor for {task}")


class ReferenceModel:
    """A predictor for each task, behind an extractor if the folders of weights hold one."""

    def __init__(
        self, *folders: Path, model_path: Callable[[str], Path] = sdk.model_path, bf16: bool | None = None
    ) -> None:
        """Unless `bf16` says otherwise, half precision is used where the hardware has it."""
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._precision = fastest_precision() if bf16 is None else "bf16" if bf16 else "fp32"
        self.device = f"{self._device} ({self._precision})"
        self.batch_size = 256 if self._device == "cuda" else 32
        self._model_path = model_path
        self._records = {path: read_settings(path) for f in folders for path in sorted(f.glob("*.json"))}
        self._loaded: dict[Path, Part] = {}

    def predict(self, task: str, examples: list[dict[str, Any]]) -> list[dict[str, Any]]:
        pairs = [(full_query(e["query"], e.get("candidate")), e["context"]) for e in examples]
        rationales = self.rationales(task, pairs)
        if rationales is None:
            return self._answer(task, examples, [context for _, context in pairs])
        # The predictor is handed the reported spans and nothing else, not even the length of the rest.
        masked = [
            " ".join(context[start:end] for start, end in spans)
            for (_, context), spans in zip(pairs, rationales, strict=True)
        ]
        answers = self._answer(task, examples, masked)
        return [answer | {"rationale": spans} for answer, spans in zip(answers, rationales, strict=True)]

    def rationales(self, task: str, pairs: Sequence[tuple[str, str]]) -> list[list[Span]] | None:
        """What the predictor may read of each (query, context). None stands for all of it."""
        extractor = self._part(task, "extractor")
        return extractor.rationales(pairs) if isinstance(extractor, Extractor) else None

    def _answer(self, task: str, examples: list[dict[str, Any]], contexts: list[str]) -> list[dict[str, Any]]:
        roles = ("classifier", "rationale_model") if task in LABELS else ("span_reader",)
        part = self._part(task, *roles)
        queries = [query_for(part, example["query"], example.get("candidate")) for example in examples]
        return answer_with(part, task, list(zip(queries, contexts, strict=True)))

    def _part(self, task: str, *roles: str) -> Part | None:
        for path, settings in self._records.items():
            if settings["role"] in roles and task in settings["tasks"]:
                if path not in self._loaded:
                    self._load(path, task)
                return self._loaded[path]
        return None

    def _load(self, path: Path, task: str) -> None:
        """Only one task's parts are held: tasks come in turn, and two large readers fill a container."""
        self._loaded = {p: held for p, held in self._loaded.items() if task in self._records[p]["tasks"]}
        gc.collect()  # a network's hooks refer back to it
        checkpoint = self._model_path(self._records[path]["model"].partition("@")[0])
        self._loaded[path] = part = load_part(path, checkpoint).to(self._device)
        part.reads_in_lanes = self._device == "cpu"
        for encoder in part.encoders():
            self._speed_up(encoder)
        gc.collect()  # the layers that were replaced

    def _speed_up(self, part: Part) -> None:
        base = part.network.base_model
        if self._device == "cpu" and can_unpad(base) and (self._precision == "fp32" or has_bf16()):
            kind = torch.bfloat16 if self._precision == "bf16" else torch.float32
            base.encoder = UnpaddedEncoder(base.encoder, kind, first_only=isinstance(part, Classifier))
        elif self._precision == "bf16" or (self._precision == "fp16" and not isinstance(part, T5Classifier)):
            # T5 overflows in fp16.
            run_in_half(base.encoder, self._device, self._precision)
