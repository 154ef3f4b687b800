"""Answers with a Hugging Face checkpoint as it is, reading long contexts whole in overlapping pieces."""

import argparse
import re
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification, AutoTokenizer

from decoybench.sdk import model_path, serve

LABELS = {"multirc": ("True", "False"), "fever": ("SUPPORTS", "REFUTES")}
BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
LONGEST_INPUT, LONGEST_ANSWER = 512, 30


class Checkpoint:
    batch_size = 8

    def __init__(self, folder: Path, true_label: int | None, query_first: bool) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.true_label, self.query_first = true_label, query_first or true_label is None
        head: Any = (
            AutoModelForQuestionAnswering if true_label is None else AutoModelForSequenceClassification
        )
        self.network = head.from_pretrained(folder, dtype=torch.float32).to(self.device).eval()
        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        positions = getattr(self.network.config, "max_position_embeddings", LONGEST_INPUT)
        self.limit = min(LONGEST_INPUT, self.tokenizer.model_max_length, positions)

    @torch.inference_mode()
    def predict(self, task: str, examples: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if task == "squad":
            return [self.find_span(example["query"], example["context"]) for example in examples]
        return [self.classify(task, example) for example in examples]

    def classify(self, task: str, example: dict[str, Any]) -> dict[str, Any]:
        """Yes, if any piece makes the true label more likely than all the others together."""
        query = f"{example['query']} {example.get('candidate', '')}".strip()
        context = re.sub("|".join(BRACKETS), lambda code: BRACKETS[code[0]], example["context"])
        logits = torch.cat([output.logits for _, _, output in self.read(query, context)])
        chances = logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(dim=1)
        chance = float(chances[:, self.true_label].max())
        return {"answer": LABELS[task][chance < 0.5], "confidence": max(chance, 1 - chance)}

    def find_span(self, query: str, context: str) -> dict[str, Any]:
        """The best span of any piece. Every question has an answer, so none is declined."""
        best, prediction = -torch.inf, {"answer": "", "confidence": 0.0}
        for piece, encoded, output in self.read(query, context):
            inside = [index for index, side in enumerate(encoded.sequence_ids()) if side == 1]
            if not inside:
                continue
            scores = output.start_logits[0, inside, None] + output.end_logits[0, None, inside]
            forward = torch.ones_like(scores).triu().tril(LONGEST_ANSWER - 1).bool()
            scores = scores.where(forward, -torch.inf).flatten()
            if scores.max() > best:
                best = float(scores.max())
                first, last = (
                    encoded.token_to_chars(inside[i]) for i in divmod(int(scores.argmax()), len(inside))
                )
                answer = piece[first.start : last.end].strip()
                prediction = {"answer": answer, "confidence": float(scores.softmax(dim=0).max())}
        return prediction

    def read(self, query: str, context: str) -> list[tuple[str, Any, Any]]:
        """Each piece of the context, with its encoding beside the query and the network's output."""
        asked = self.token_spans(query)
        if len(asked) > self.limit // 2:
            asked = asked[: self.limit // 2]
            query = query[: asked[-1][1]]
        # Some room is kept for special tokens, and for a piece's first word being cut another way.
        room, spans = self.limit - len(asked) - 12, self.token_spans(context) or [(0, 0)]
        overlap, results = room // 6, []
        for start in range(0, max(len(spans) - overlap, 1), room - overlap):
            piece = context[spans[start][0] : spans[start : start + room][-1][1]]
            first, second = (query, piece) if self.query_first else (piece, query)
            encoded = self.tokenizer(
                [first], [second], truncation=True, max_length=self.limit, return_tensors="pt"
            )
            results.append((piece, encoded, self.network(**encoded.to(self.device))))
        return results

    def token_spans(self, text: str) -> list[tuple[int, int]]:
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return list(encoded["offset_mapping"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("checkpoint", help="a folder, or a name that submission.toml lists under `models`")
    parser.add_argument("--true-label", type=int, help="a classifier's index for True and SUPPORTS")
    parser.add_argument("--query-first", action="store_true")
    given = parser.parse_args()
    folder = Path(given.checkpoint) if Path(given.checkpoint).is_dir() else model_path(given.checkpoint)
    serve(Checkpoint(folder, given.true_label, given.query_first))
