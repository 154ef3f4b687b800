"""Wrong answers of the same type as a SQuAD question's right one."""

import re

from decoybench.attacks import inflect, lexicon
from decoybench.attacks.annotate import Parse, Word, is_function_word, parse
from decoybench.attacks.mutation import Mutation, NoStandInError
from decoybench.attacks.names import Name, find_names
from decoybench.attacks.questions import Question
from decoybench.attacks.statements import TIME_NOUNS, Answer
from decoybench.attacks.words import ANSWERS, CALENDAR, NAMES, NOUNS, NUMBERS, ORDINALS

_NUMBER = re.compile(rf"\d+(?:,\d{{3}})*(?:\.\d+)?(?:s|st|nd|rd|th)?|\b(?:one|{'|'.join((*NUMBERS, *ORDINALS))})\b", re.I)
_UNITS = (
    ("seconds", "minutes", "hours"),
    ("days", "weeks", "months", "years", "decades"),
    ("miles", "kilometres", "kilometers", "km", "leagues"),
    ("feet", "metres", "meters", "yards", "inches", "ft", "m"),
    ("tons", "tonnes", "pounds", "kilograms"),
    ("acres", "hectares"),
    ("thousand", "million", "billion"),
)
_LISTS = {
    "colour": "color", "field": "subject", "discipline": "subject", "science": "subject", "illness": "disease",
    "faith": "religion", **{noun: noun for noun in ("color", "language", "sport", "instrument", "religion", "disease", "direction")},
}  # fmt: skip
_PLACES = {
    "city": "city", "town": "city", "capital": "city", "country": "country", "nation": "country",
    "state": "region", "region": "region", "province": "region", "island": "island", "river": "water",
    "continent": "continent", "nationality": "nationality", "planet": "planet",
}  # fmt: skip
_BY_ADJECTIVE = {"how long": "months", "how far": "miles", "how old": "", "how often": "times a year", "how many": ""}


def fake_answer(question: Question, golds: tuple[str, ...], context: str, mutation: Mutation) -> Answer:
    """An answer that fits the question and shares no content word with a right one."""
    answer = _draw(question, parse(min(golds, key=lambda gold: (len(gold) < 2, len(gold), gold))), context, mutation)
    if _content(answer.text) & _content(" ".join(golds)):
        raise NoStandInError
    return answer


def _content(text: str) -> set[str]:
    return {w for w in re.findall(r"\w+", text.lower()) if w in NUMBERS or not is_function_word(w)} - {"century"}


def _draw(question: Question, gold: Parse, context: str, mutation: Mutation) -> Answer:
    kind, noun = question.kind, question.noun.lemma if question.noun else ""
    if question.form == "equated":
        noun = next((w.lemma for w in question.parse.words if w.is_noun and w.dep in ("nsubj", "attr")), "")
    head = _head(gold)
    if kind == "why":
        if gold.words[0].lower == "to":
            return Answer(mutation.pick(ANSWERS["action"]), "verb")
        return Answer(mutation.pick(ANSWERS["reason"]), "noun")
    dated = any(w.lower in CALENDAR and w.text.istitle() for w in gold.words)
    if kind == "when" or (kind in ("what", "which") and noun in TIME_NOUNS) or (dated and head.entity == "DATE"):
        return Answer(_time(gold, noun, mutation), "number")
    numeric = _NUMBER.search(gold.text) and (head.tag == "CD" or gold.words[0].tag in ("CD", "$") or head.entity in ("DATE", "ORDINAL", "PERCENT", "QUANTITY", "MONEY"))
    if kind.startswith("how ") or (numeric and kind != "who"):
        return Answer(_quantity(gold, kind, mutation), "number")
    if noun in _LISTS:
        word = mutation.pick(ANSWERS[_LISTS[noun]])
        return Answer(word, "adjective" if _LISTS[noun] == "color" else "noun")
    if noun in _PLACES and question.form != "equated":
        return Answer(mutation.pick(NAMES[_PLACES[noun]], near=head.text), "name")
    names = find_names(gold, context)
    if name := next((name for name in names if head in name.words), None):
        return Answer(_name(question, name, gold, context, mutation), "name")
    if re.search(r"\b(do|did|does|doing)$", question.before):
        return Answer(mutation.pick(ANSWERS["action"]), "verb")
    if kind == "where":
        return Answer(mutation.pick(NAMES["city"]), "name")
    if kind == "who":
        return Answer("the " + inflect.plural(mutation.pick(NOUNS["person"], near=head.lemma)), "noun") if head.is_plural and question.form != "subject" else Answer("the " + mutation.pick(NOUNS["person"], near=head.lemma), "noun")
    if kind == "how" and head.tag != "JJ":
        verb, _, remainder = mutation.pick(ANSWERS["action"]).partition(" ")
        return Answer(f"{inflect.gerund(verb)} {remainder}", "gerund")
    if head.tag == "JJ" and (question.phrase or question.form == "equated" or kind == "how"):
        return Answer(mutation.pick(ANSWERS["adjective"], near=head.lower), "adjective")
    return Answer(_thing(gold, head, question, mutation), "noun")


def _head(gold: Parse) -> Word:
    head = gold.root
    while head.tag == "IN" and (objects := gold.children(head, "pobj")):
        head = objects[0]
    if head.is_noun or head.tag in ("JJ", "CD"):
        return head
    return next((word for word in reversed(gold.words) if word.is_noun), head)


def _time(gold: Parse, noun: str, mutation: Mutation) -> str:
    rng, text = mutation.rng, gold.text
    found = re.search(r"\b(1\d|20)\d\ds?\b", text)
    year = mutation.other_number(found[0]) if found else str(rng.randrange(1820, 1990))
    if noun == "century" or "century" in text:
        return f"the {mutation.other_number('14th')} century"
    if noun == "decade" or year.endswith("s"):
        return f"the {year[:3]}0s"
    if re.search(r"\d:\d\d|\d ?[ap]\.?m\b", text, re.I):
        return f"{rng.randrange(2, 12)}:{rng.choice((15, 25, 40, 45))}"
    if noun != "year" and any(day in text for day in ANSWERS["day"]):
        return rng.choice(ANSWERS["day"])
    if noun == "year" or not (noun in ("month", "date", "day") or any(w.lower in CALENDAR for w in gold.words)):
        return year
    month = rng.choice(ANSWERS["month"])
    if noun == "date" or re.search(r"\b\d\d?\b", text):
        day = rng.randrange(2, 29)
        return (f"{day} {month}" if text[0].isdigit() else f"{month} {day}" + "," * bool(found)) + f" {year}" * bool(found)
    return f"{month} {year}" if found else month


def _quantity(gold: Parse, kind: str, mutation: Mutation) -> str:
    rng, text = mutation.rng, gold.text
    found = _NUMBER.search(text)
    number = mutation.other_number(found[0]) if found else rng.choice(NUMBERS)
    if score := re.fullmatch(r"(\d+)([-–:])(\d+)", text):
        return f"{number}{score[2]}{mutation.other_number(score[3])}"
    if "%" in text or re.search("per ?cent", text):
        return f"{number}%"
    words = [word.lower for word in gold.words]
    family = next((units for w in words for units in _UNITS if w in units or f"{w}s" in units), ())
    others = [unit for unit in family if len(unit) > 2 and unit.rstrip("s")[:5] not in text.lower()]
    unit = rng.choice(others) if others else _BY_ADJECTIVE.get(kind, "")
    if kind == "how old" or (kind == "how many" and family is not _UNITS[-1]):
        unit = ""
    if currency := re.search("[$£€]", text):
        return f"{currency[0]}{number} {unit}".strip()
    if not found and kind.startswith("how ") and kind not in _BY_ADJECTIVE:
        return f"{rng.randrange(12, 90)}%"
    return f"{number} {unit}".strip()


def _name(question: Question, name: Name, gold: Parse, context: str, mutation: Mutation) -> str:
    noun = question.noun.lemma if question.noun else ""
    plural = name.words[-1].is_plural
    takes_the = bool(re.search(rf"\b[Tt]he {re.escape(name.text)}(?! [A-Z])", context))
    if name.is_person or (not takes_the and not plural and (question.kind == "who" or lexicon.noun_class(noun) == "person")):
        first = name.words[0].text
        return f"{mutation.pick(NAMES[lexicon.name_kind(first, ('man', 'woman'))], near=first)} {mutation.pick(NAMES['surname'])}"
    new = mutation.other_name(name)
    shared = _content(new) & _content(gold.text)
    if shared:
        kinds = ("Institute", "Society", "Guild", "Company") if name.words[-1].entity == "ORG" else NAMES["title_noun"]
        kept = [word for word in re.findall(r"\w+", new) if word.istitle() and word.lower() not in shared]
        new = f"{' '.join(kept[:2])} {mutation.pick(kinds, near=name.words[-1].text)}".strip()
    return f"the {new}" if takes_the and not lexicon.place_kind(new) else new


def _thing(gold: Parse, head: Word, question: Question, mutation: Mutation) -> str:
    counted = head.is_plural or bool(gold.children(head, "det", "poss")) or lexicon.noun_class(head.lemma) in ("person", "artifact")
    noun = mutation.pick(lexicon.other_nouns(head.lemma, counted), near=head.lemma)
    if len([w for w in gold.words if not is_function_word(w.text)]) > 1:
        noun = f"{mutation.pick(ANSWERS['adjective'], near=noun)} {noun}"
    if not counted:
        return noun
    singular_verb = question.form == "subject" and not question.phrase and not question.after.startswith(("are ", "were "))
    return inflect.plural(noun) if head.is_plural and not singular_verb else f"{inflect.article(noun)} {noun}"
