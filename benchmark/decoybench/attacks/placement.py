"""Where a distractor can go without changing what the context's own sentences refer to."""

import re
from random import Random

from decoybench.tasks.examples import Example

_THIRD_PERSON = "he|she|it|they|him|her|them|his|hers|its|their|theirs|this|these|those"
_OPENING = re.compile(
    rf"(?:-[LR][RSC]B-|[\W_])*(?:{_THIRD_PERSON}|that|such|i|we|you|me|us|my|our|your|both|each|neither)\b",
    re.I,
)
_LEANS_BACK = re.compile(
    rf"(?:\S+ ){{0,9}}(?:{_THIRD_PERSON}|the (?:film|movie|album|song|single|band|group|series|show|book"
    r"|novel|company|team|club|city|country|game|character|story|latter|former))\b",
    re.I,
)
_SENTENCE_END = re.compile(r"""[.!?]["']?\s+(?=["']?[A-Z])""")
_ABBREVIATION = re.compile(
    r"\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|Rev|Hon|Gen|Gov|Sen|Rep|Pres|Col|Lt|Capt|Sgt|Maj|Adm|Fr|Sr|Jr|St|Mt|Ft"
    r"|Inc|Ltd|Co|Corp|Bros|No|Vol|Op|Ph|vs|cf|ca|lit|approx)\.\s+$"
)


def opens_with_pronoun(text: str, at: int = 0) -> bool:
    """Whether a pronoun or a demonstrative comes first, quotes and brackets aside."""
    return _OPENING.match(text, at) is not None


def sentence_starts(prose: str) -> tuple[int, ...]:
    """For text that does not come cut into sentences. In doubt, as after "Dr." or in brackets, no cut."""
    cuts = (match.end() for match in _SENTENCE_END.finditer(prose))
    return (
        0,
        *(
            at
            for at in cuts
            if prose.count("(", 0, at) <= prose.count(")", 0, at) and not _is_short(prose, at)
        ),
    )


def _is_short(prose: str, at: int) -> bool:
    return _ABBREVIATION.search(prose, max(at - 12, 0), at) is not None


def place(example: Example, rng: Random) -> int:
    return rng.choice(places(example))


def places(example: Example) -> list[int]:
    """The sentence boundaries that can take a distractor. The context's end always can."""
    context = example.context
    ends = [*example.sentence_starts[1:], len(context)]
    allowed = [
        start
        for start, end in zip(example.sentence_starts, ends, strict=False)
        if _is_real_boundary(context, start)
        and not opens_with_pronoun(context, start)
        and not _LEANS_BACK.match(context, start, end if start else 0)
    ]
    return [*allowed, len(context)]


def _is_real_boundary(context: str, at: int) -> bool:
    """The sources also break lines inside sentences and inside quotations."""
    before = context[:at]
    if not before:
        return True
    quoting = before.count('"') % 2 or before.count("``") > before.count("''")
    closed = re.search(r"[.!?][ \"']*$", before[-8:])
    return bool(closed and not quoting and re.match(r"[\"`' ]*[A-Z0-9]", context[at : at + 8]))
