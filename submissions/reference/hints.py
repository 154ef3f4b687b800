"""Word-overlap features for the extractor.

An encoder can learn to compare the query with the context, but not in minutes on a CPU.
"""

import re
from collections import Counter
from itertools import pairwise

import torch

from reference.sentences import sentence_spans

HINTS = 5
_WORD = re.compile(r"\w+")


def character_hints(query: str, context: str) -> tuple[torch.Tensor, torch.Tensor]:
    """A row for each character of the query, and of the context, and one past the end of each.

    A context word: is it in the query; is it there beside the same neighbour; is it in no other sentence;
    the share of the query's words that its sentence holds. A query word: is it in the context.
    """
    asked = list(_WORD.finditer(query))
    asked_stems = [_stem(word) for word in asked]
    asked_set, asked_pairs = set(asked_stems), set(pairwise(asked_stems))
    sentences = [list(_WORD.finditer(context, *span)) for span in sentence_spans(context)]
    sentences_with = Counter(stem for words in sentences for stem in set(map(_stem, words)))

    context_rows = [[0.0] * HINTS] * (len(context) + 1)
    for words in sentences:
        stems = ["", *map(_stem, words), ""]
        share = len(asked_set.intersection(stems)) / max(len(asked_set), 1)
        for word, before, stem, after in zip(words, stems, stems[1:], stems[2:], strict=False):
            paired = (before, stem) in asked_pairs or (stem, after) in asked_pairs
            row = [stem in asked_set, paired, sentences_with[stem] == 1, share, 0.0]
            context_rows[word.start() : word.end()] = [row] * len(word[0])
    query_rows = torch.zeros(len(query) + 1, HINTS)
    for word, stem in zip(asked, asked_stems, strict=True):
        query_rows[word.start() : word.end(), -1] = stem in sentences_with
    return query_rows, torch.tensor(context_rows)


def _stem(word: re.Match[str]) -> str:
    return word[0].lower()[:6]
