"""Cutting a context into sentences."""

import re
from collections.abc import Collection, Sequence

Span = tuple[int, int]

# Cutting too often, as after "Dr.", does little harm; a distractor fused with its neighbour would.
_END = re.compile(r"""[.!?]+(?:["'”’)\]]+|\[[^\]]{1,20}\]| (?:''|-RRB-|\)))*(?=\s)""")
_INITIAL = re.compile(r"(?:^|[\s.(])(?:[A-Z]|Mr|Mrs|Ms|Dr|St|vs?)\.$")


def sentence_spans(context: str) -> list[Span]:
    """Spans that together hold every non-space character."""
    ends = [m.end() for m in _END.finditer(context) if not _INITIAL.search(context, m.end() - 5, m.end())]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(context)], strict=True):
        text = context[start:end]
        if text.strip():
            spans.append((end - len(text.lstrip()), start + len(text.rstrip())))
    return spans


def spans_without(sentences: Sequence[Span], dropped: Collection[int]) -> list[Span]:
    """The other sentences, with neighbours joined into one span."""
    spans: list[Span] = []
    for index, (start, end) in enumerate(sentences):
        if index not in dropped:
            follows_kept = index > 0 and index - 1 not in dropped
            spans.append((spans.pop()[0] if follows_kept else start, end))
    return spans
