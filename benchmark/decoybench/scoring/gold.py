"""Reading the gold file that a user hands to `score`."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, model_validator

from decoybench.errors import DecoybenchError, invalid
from decoybench.scoring.json_values import read_values
from decoybench.scoring.predictions import as_label
from decoybench.tasks.examples import LABELS, Example, Span, Split
from decoybench.tasks.squad import read_addsent, read_squad


class _Exported(BaseModel, coerce_numbers_to_str=True):
    task: Literal["multirc", "fever", "squad", "squad_addsent"]
    split: str
    id: str
    document: str
    group: str
    context: str
    query: str
    candidate: str | None = None
    answers: tuple[str, ...] = Field(min_length=1)
    attack_spans: tuple[Span, ...] = ()
    evidence_spans: tuple[Span, ...] = ()

    @model_validator(mode="after")
    def _fits_its_task_and_context(self) -> "_Exported":
        if labels := LABELS.get(self.task):
            self.answers = tuple(as_label(self.task, answer) for answer in self.answers)
            if len(self.answers) > 1 or self.answers[0] not in labels:
                raise ValueError(f"answers must hold one of {' and '.join(labels)}")
        if not all(0 <= a <= b <= len(self.context) for a, b in self.attack_spans + self.evidence_spans):
            raise ValueError("a span is reversed or outside the context")
        return self


def read_gold(path: Path) -> Split:
    """A file in SQuAD's layout, an AddSent file (originals and all), or the output of `export`."""
    values = read_values(path)
    first = values[0][1]
    split = _read_squad(path) if isinstance(first, dict) and "data" in first else _read_export(path, values)
    if not split.examples:
        raise DecoybenchError(f"{path} holds no questions.")
    repeated, times = Counter(example.id for example in split.examples).most_common(1)[0]
    if times > 1:
        raise DecoybenchError(f"{path} has the id {repeated!r} {times} times. Each example needs its own.")
    return split


def _read_squad(path: Path) -> Split:
    rows = read_squad(path)
    by_id = {row.id: row for row in rows}

    def is_attacked(row: Example) -> bool:
        # A hyphen alone says nothing: "q1-2" may just be the question after "q1".
        stem, _, suffix = row.id.partition("-")
        original = by_id.get(stem, row)
        extends = original.context != row.context and original.context in row.context
        return suffix.startswith("high-conf") or (extends and original.query == row.query)

    if not any(map(is_attacked, rows)):
        return Split("squad", "clean", tuple(rows))
    rows = read_addsent(path)
    several = max(Counter(row.group for row in rows).values()) > 2
    return Split("squad_addsent", "addsent" if several else "addonesent", tuple(rows))


def _read_export(path: Path, values: list[tuple[int, Any]]) -> Split:
    rows = []
    for line, value in values:
        for entry in value if isinstance(value, list) else [value]:
            try:
                rows.append(_Exported.model_validate(entry))
            except ValidationError as error:
                what = f'{path} has no "data" as a SQuAD file does, and line {line}, read as an export,'
                raise invalid(what, error) from error
    names = sorted({(row.task, row.split) for row in rows})
    if not names:
        raise DecoybenchError(f"{path} holds no questions.")
    if len(names) > 1:
        listed = ", ".join(" ".join(name) for name in names)
        raise DecoybenchError(f"{path} holds several splits ({listed}). Score one at a time.")
    return Split(*names[0], tuple(Example(**row.model_dump(exclude={"task", "split"})) for row in rows))
