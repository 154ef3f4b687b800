"""Finding the names in a sentence. Capitals and the context find many that an entity recogniser misses."""

import re
from dataclasses import dataclass

from decoybench.attacks import lexicon
from decoybench.attacks.annotate import Parse, Word, is_function_word, spell
from decoybench.attacks.words import CALENDAR, QUESTION_WORDS

_JOINERS = ("-", "&", "de", "del", "der", "di", "da", "du", "la", "le", "van", "von", "al", "el", "bin", "ibn")
_NOT_NAMES = ("I", "TV", "CEO", "MVP", "AM", "PM", "A.M.", "P.M.", "AD", "BC", "BCE", "CE", "OK", "DVD", "CD")


@dataclass(frozen=True, slots=True)
class Name:
    words: tuple[Word, ...]
    is_person: bool

    @property
    def text(self) -> str:
        return spell(self.words)

    @property
    def is_adjective(self) -> bool:
        """A nationality or the like, which describes a thing without naming it."""
        return all(w.tag == "JJ" or (w.entity == "NORP" and w.dep == "amod") or w.text == "-" for w in self.words)


def find_names(parse: Parse, context: str) -> list[Name]:
    words = parse.words
    named = [_is_name(word, context) for word in words]
    runs: list[list[Word]] = []
    for word in words:
        goes_on = bool(runs) and runs[-1][-1].i == word.i - 1
        joins = word.text in _JOINERS and any(named[word.i + 1 : word.i + 3])
        if goes_on and (named[word.i] or joins):
            runs[-1].append(word)
        elif named[word.i]:
            runs.append([word])
    for run in runs:
        while not named[run[-1].i]:
            run.pop()
    return [Name(tuple(run), run[-1].entity == "PERSON") for run in runs]


def _is_name(word: Word, context: str) -> bool:
    text = word.text
    if text in _NOT_NAMES or word.lower in CALENDAR | QUESTION_WORDS or not text[0].isalpha():
        return False
    if is_function_word(text) and not (text.isupper() and len(text) > 1):
        return word.i > 0 and text.istitle() and word.tag == "NNP"
    if not text.islower():
        if word.i > 0 or not lexicon.is_common(text):
            return True
        return word.tag.startswith("NNP") and (bool(word.entity) or not _occurs(word.lower, context))
    # A name that the question's writer did not capitalise.
    return (
        word.is_noun
        and not _occurs(text, context)
        and (word.tag.startswith("NNP") or not lexicon.is_common(text))
        and (_occurs(text.title(), context) or _occurs(text.upper(), context))
    )


def _occurs(word: str, text: str) -> bool:
    return word in text and re.search(rf"\b{re.escape(word)}\b", text) is not None
