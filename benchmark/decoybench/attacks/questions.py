"""Taking a question apart: what it asks for, and the statement around the gap where the answer goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from decoybench.attacks import inflect, lexicon
from decoybench.attacks.annotate import Parse, Word, parse, spell
from decoybench.attacks.words import PREPOSITIONS, QUESTION_WORDS

Words = Sequence[Word]
BE = ("is", "are", "was", "were", "'s")
_DO = ("do", "does", "did")
_MODALS = ("can", "could", "will", "would", "shall", "should", "may", "might", "must", "ca", "wo")
_AUXILIARIES = (*BE, *_DO, *_MODALS, "has", "have", "had")
_ORDERS = ("name", "list", "give", "describe", "identify", "mention", "state", "provide", "explain", "cite")
_NAMING_VERBS = ("call", "name", "rename", "nickname", "consider", "term", "dub", "label", "give", "title")
_ATTRIBUTES = ("color", "colour", "nationality", "religion", "size", "shape", "age", "gender", "ethnicity")
_WH = "|".join(sorted(QUESTION_WORDS))
_SOURCE = (
    r"(?:the|this) (?:above )?(?:passage|paragraph|text|article|story|author|information|reading)(?: above)?"
)


@dataclass(frozen=True, slots=True)
class Question:
    parse: Parse
    kind: str
    """The question word, or `how many`, `how much`, `how <adjective>`, `whether` or `list`."""
    before: str
    after: str = ""
    lead: str = ""
    """An opening phrase, with its comma."""
    asked: tuple[Word, ...] = ()
    """The whole wh-phrase."""
    phrase: tuple[Word, ...] = ()
    """The wh-phrase without its question words: the "old ship" of "which old ship"."""
    preposition: str = ""
    """One that went to the front with the wh-phrase."""
    form: str = "moved"
    """Where the gap is: `subject`, `moved`, `equated` (after "is") or `in place`."""
    past: bool = False
    subject: str = ""
    negated: str = ""
    """The denial of a yes-or-no question."""

    @property
    def noun(self) -> Word | None:
        """The head of `phrase`."""
        found = None
        for word in self.phrase:
            if found and word.tag in ("IN", "TO", "WDT", "WP", "VBN", "VBG", ","):
                break
            found = word if word.is_noun else found
        return found or next(iter(self.phrase[-1:]), None)

    @property
    def governed(self) -> bool:
        """Whether a preposition already stands before the gap."""
        return bool(self.preposition) or self.before.rpartition(" ")[2].lower() in PREPOSITIONS


def analyse(text: str) -> Question | None:
    """The question's parts, or None if no rule fits."""
    text = _first_question(text)
    if len(text.split()) < 2:
        return None
    parsed = parse(text + "?")
    words = [word for word in parsed.words if word.text != "?"]
    if words[0].lower in _ORDERS and words[1].lower not in ("of", *QUESTION_WORDS):
        return Question(parsed, "list", spell(words[1:]))
    wh = _question_word(words)
    if wh is None:
        return _yes_or_no(parsed, words)
    start = wh.i - (wh.i > 0 and words[wh.i - 1].lower in PREPOSITIONS)
    kind, body = _kind(wh, words)
    end = _end_of_phrase(parsed, words, wh, body) if _takes_noun(kind) else body
    lead, rest = words[:start], words[end:]
    inverted = bool(rest) and rest[0].lower in _AUXILIARIES and not any(w.head == w.i for w in lead)
    inverted = inverted and all(w.tag in ("IN", "RB", "WRB", "VBG", "VBN", "TO", "CC") for w in lead[:1])
    if not rest or not (not lead or lead[-1].text in (",", ";", ":") or inverted):
        end = _end_in_place(words, body) if _takes_noun(kind) else body
        asked, phrase = tuple(words[wh.i : end]), tuple(words[body:end])
        before, after = spell(words[: wh.i]), spell(words[end:])
        return Question(parsed, kind, before, after, "", asked, phrase, form="in place") if before else None
    if start < wh.i and lead and lead[-1].text != "," and not _is_inverted(parsed, rest):
        lead, start = words[: wh.i], wh.i  # "the owner of which ship was ..."
    question = Question(
        parsed,
        kind,
        before="",
        lead=spell(lead),
        asked=tuple(words[wh.i : end]),
        phrase=tuple(words[body:end]),
        preposition=words[start].lower if start < wh.i else "",
        past=any(w.tag == "VBD" or w.lower == "did" for w in rest[:2]),
    )
    return _unmove(question, rest)


def _first_question(text: str) -> str:
    """One plain question, without the instructions and second questions that writers add."""
    text = re.sub(
        rf"(?:^|,? )(?:according to|based on|as (?:\w+ed) in|in|from) {_SOURCE}\b,?", "", text, flags=re.I
    )
    text = re.sub(
        r" of the following| as (?:described|mentioned) above|\(s\)| in particular|(?<=^what) all",
        "",
        text,
        flags=re.I,
    )
    sentences = re.split(
        rf"\?+\"?\s*|(?<=[a-z\d]{{2}})\. (?=(?:[A-Z][a-z]+ )?(?i:{_WH})\b|Name|List|Give)", text
    )
    text = next((s for s in sentences if re.search(rf"\b({_WH})\b", s, re.I)), sentences[0])
    text = re.sub(rf"^({_WH}) (?:and|or) (?:{_WH})\b", r"\1", text.strip(), flags=re.I)
    second = re.search(rf",? (?:and|or),? (?:if so,? |\w\w |for )?(?:{_WH})\b", text, re.I)
    if re.match(r"wh(at|o|ich|y)\b|how\b", text, re.I):
        second = re.search(r", (?:what|how|why)\b", text) or second
    if second and (
        re.search(rf"\b({_WH})\b", text[: second.start()], re.I) or text.lower().startswith(_AUXILIARIES)
    ):
        text = text[: second.start()]
    text = re.sub(r"^who's(?= \w+ (?:did|does|do|was|is)\b)", "whose", text, flags=re.I)
    text = re.sub(r"^(wh\w+)'s\b", r"\1 is", text, flags=re.I)
    text = re.sub(r"\b(ca|wo)n't\b|\bcannot\b", lambda m: "will not" if m[1] == "wo" else "can not", text)
    text = re.sub(r"n't\b", " not", text)
    text = re.sub(r"(?<!\.[A-Z])[ ./>:,]+$", "", text)
    return inflect.capitalised(text.replace('"', "") if text.count('"') % 2 else text)


def _question_word(words: Words) -> Word | None:
    """The question word that asks, as against those that open relative and time clauses."""
    found = [w for w in words if w.lower in QUESTION_WORDS]

    def rank(word: Word) -> int:
        before = [w.lower for w in words[: word.i]]
        following = words[word.i + 1].lower if word.i + 1 < len(words) else ""
        if before and before[-1] in PREPOSITIONS:
            before.pop()
        if word.lower in ("when", "where") and following not in (*_AUXILIARIES, "", "in", "exactly", "else"):
            return 0
        if not before:
            return 5
        if word.lower in ("what", "how", "why") or not following:
            return 4
        return 3 if before[-1] == "," else 2 if word.dep in ("det", "poss") else 1

    best = max(found, key=rank, default=None)
    if best is None or (words[0].lower in _AUXILIARIES and best.i > 0):
        return None
    return best if rank(best) or best.i == 0 else None


def _kind(wh: Word, words: Words) -> tuple[str, int]:
    following = words[wh.i + 1] if wh.i + 1 < len(words) else None
    if following and following.lower in ("else", "exactly"):
        return wh.lower.replace("whom", "who"), wh.i + 2
    if wh.lower == "how" and following and following.lower not in _AUXILIARIES and not following.is_verb:
        return f"how {following.lower}", wh.i + 2
    return wh.lower.replace("whom", "who"), wh.i + 1


def _takes_noun(kind: str) -> bool:
    return kind not in ("why", "how")


def _end_of_phrase(parsed: Parse, words: Words, wh: Word, body: int) -> int:
    """A wh-phrase at the front runs up to the verb of the question."""
    in_relative = False
    for word in words[body:]:
        if word.lower in ("that", "who", "which") and word.i > body:
            in_relative = True
        elif (
            word.lower in _AUXILIARIES
            and word.tag != "POS"
            or word.is_finite
            or word.head == word.i
            and word.is_verb
        ):
            modifies = word.dep in ("amod", "acl", "compound") and word.lower not in _AUXILIARIES
            if in_relative and word.head != word.i:
                in_relative = False
            elif not modifies:
                end = word.i
                while end > body and words[end - 1].tag == "RB" and word.lower not in _DO:
                    end -= 1
                return end
    # The tagger takes many a verb for a noun or a participle.
    for word in words[body:-1]:
        if wh.i == 0 and word.lower.endswith(("s", "ed")) and lexicon.senses(word.lower, "v"):
            return word.i
    return len(words)


def _end_in_place(words: Words, body: int) -> int:
    end = body
    while end < len(words) and (
        words[end].tag.startswith(("NN", "JJ", "CD", "HYPH", "POS"))
        or (words[end].dep in ("amod", "compound"))
        or (end > body and words[end].lower == "of")
        or (end > body and words[end - 1].lower == "of")
    ):
        end += 1
    return (
        len(words)
        if end == len(words) - 1 and words[body - 1].lower != "who" and words[end].tag == "VBZ"
        else end
    )


def _is_inverted(parsed: Parse, rest: Words) -> bool:
    following = next((w for w in rest[1:] if w.tag != "RB"), None)
    return rest[0].lower in _AUXILIARIES and following is not None and not following.is_verb


def _unmove(question: Question, rest: Words) -> Question | None:
    """Put the clause that follows a wh-phrase into the order of a statement."""
    parsed, first = question.parse, rest[0]
    nominal = (
        question.kind in ("what", "which", "who", "whose", "how many", "how much")
        and not question.preposition
    )
    as_subject = replace(question, form="subject", after=spell(rest)) if nominal else None
    following = next((w for w in rest[1:] if w.tag != "RB" and w.lower != "not"), None)
    if first.lower not in _AUXILIARIES or following is None:
        return as_subject
    if (
        following.is_verb
        and following.text.islower()
        and following.dep not in ("amod", "compound", "nsubj", "csubj", "nsubjpass")
        and nominal
    ):
        if first.lower not in _DO or (following.tag == "VB" and rest[1].lower == "not"):
            return as_subject
    if verb := _main_verb(parsed, rest):
        subject, clause = _uninvert(rest, verb)
        gap = (
            _gap(parsed, clause, verb)
            if nominal
            else _stranded(parsed, clause, verb, question) or len(clause)
        )
        if question.kind == "how" and verb.lemma == "feel":
            gap = _gap(parsed, clause, verb)
        return replace(
            question, before=spell(clause[:gap]), after=spell(clause[gap:]), subject=spell(subject)
        )
    if first.lower not in BE:
        return as_subject if first.lower in ("has", "have", "had", "did") else None
    if nominal and (following.tag == "IN" or following.dep == "acomp"):
        return as_subject
    if nominal and rest[1].lower == "there" and question.kind.startswith("how"):
        return replace(question, before=f"there {first.lower}", after=spell(rest[2:]))
    split = _start_of_predicate(parsed, rest)
    stranded = rest[-1].lower in PREPOSITIONS and not _has_relative(rest)
    describes = question.noun is not None and question.noun.lemma in _ATTRIBUTES and len(question.phrase) == 1
    if nominal and describes and not stranded:
        return replace(question, form="equated", before=spell([*rest[1:], first]), subject=spell(rest[1:]))
    if nominal and not stranded and rest[1].lower != "there":
        if question.phrase and question.kind not in ("how many", "how much") or rest[1].tag == "RB":
            return as_subject
        if split == len(rest) or question.kind in ("what", "which", "who"):
            return replace(
                question, form="equated", before=spell([*rest[1:], first]), subject=spell(rest[1:])
            )
    clause = [*rest[1:split], first, *rest[split:]]
    measures = (
        question.kind.startswith("how")
        and rest[split - 1 : split] != rest[-1:]
        and rest[split].tag in ("IN", "WRB")
    )
    gap = split if (nominal or measures) and not stranded else len(clause)
    return replace(
        question, before=spell(clause[:gap]), after=spell(clause[gap:]), subject=spell(rest[1:split])
    )


def _has_relative(words: Words) -> bool:
    return any(w.dep == "relcl" or w.tag in ("WDT", "WP") or w.lower == "where" for w in words)


def _main_verb(parsed: Parse, rest: Words) -> Word | None:
    """The verb that the auxiliary at the front belongs to."""
    auxiliary, later = rest[0], [w for w in rest[2:] if w.lower not in ("not", "being") or w.dep == "auxpass"]
    needs_base = auxiliary.lower in (*_DO, *_MODALS)
    head = parsed.words[auxiliary.head]
    if (
        auxiliary.lower in BE
        and len(rest) > 2
        and rest[-1].lower in ("called", "named", "located", "nicknamed")
    ):
        return rest[-1]
    if auxiliary.dep in ("aux", "auxpass") and head in later and (head.is_verb or not needs_base):
        early = [
            w
            for w in later
            if w.i < head.i and parsed.words[w.i + 1].lower == "that" and lexicon.is_mostly_verb(w.lower)
        ]
        if needs_base and early:
            return early[0]
        fits = (
            not needs_base
            or lexicon.is_base_verb(head.lower)
            or any(w.lower in ("be", "have") for w in later)
        )
        if fits and head.text.islower() and parsed.words[head.i - 1].lower not in ("to", "the", "a"):
            return head if head.is_verb or head.lower.endswith("ed") else None
    possible = [
        w
        for w in later
        if w.text.islower() and parsed.words[w.i - 1].tag not in ("TO", "DT", "POS", "PRP$", "IN", "HYPH")
    ]
    if needs_base:
        bases = [w for w in possible if lexicon.is_base_verb(w.lower) and w.tag not in ("IN", "JJ", "RB")]
        verbs = [w for w in bases if w.is_verb] or [w for w in bases if w.dep != "compound"] or bases
        return next(iter(verbs or [w for w in possible if w.is_verb]), None)
    # A participle that the parser hung on the subject, as in "what was the ship called".
    participles = [
        w
        for w in possible
        if (w.tag == "VBN" or (w.tag == "VBD" and w is rest[-1] and w.dep != "relcl"))
        and w.dep != "amod"
        and not parsed.children(w, "auxpass", "aux")
    ]
    for word in reversed(participles):
        ends = word is rest[-1] or (rest[-1].lower in PREPOSITIONS and rest[-1].head == word.i)
        adverbial = parsed.words[0].lower in ("when", "where", "why", "how", *PREPOSITIONS)
        if (ends or adverbial) and not _has_relative(rest[: rest.index(word)]):
            return word
    return None


def _uninvert(rest: Words, verb: Word) -> tuple[list[Word], list[Word]]:
    """The subject, and the clause with the auxiliary back after it or folded into the verb."""
    auxiliary, split = rest[0], rest.index(verb)
    while split > 2 and (
        rest[split - 1].tag == "RB" or rest[split - 1].lower in ("be", "been", "being", "have", "not")
    ):
        split -= 1
    subject, predicate = list(rest[1:split]), list(rest[split:])
    if len(subject) > 1 and subject[0].lower == "not":
        predicate.insert(0, subject.pop(0))
    if auxiliary.lower not in _DO or predicate[0].lower == "not":
        return subject, [*subject, replace(auxiliary, text=auxiliary.lower), *predicate]
    form = verb.lower
    if lexicon.is_base_verb(form) or not lexicon.senses(form, "v"):
        form = {"did": inflect.past, "does": inflect.present, "do": str}[auxiliary.lower](form)
    return subject, [*subject, *(replace(w, text=form) if w is verb else w for w in predicate)]


def _stranded(parsed: Parse, clause: Words, verb: Word, question: Question | None = None) -> int | None:
    """The place after a preposition that has lost its object."""
    if (question and question.preposition) or verb is clause[-1]:
        return None
    for at, word in enumerate(clause):
        if word.i > verb.i and word.lower in PREPOSITIONS and word.dep != "prt":
            following = clause[at + 1] if at + 1 < len(clause) else None
            if following is None or following.text == ",":
                return at + 1
            paired = (word.lower, following.lower) in (
                ("as", "of"),
                ("along", "with"),
                ("off", "of"),
                ("on", "to"),
            )
            opens = following.lower in (
                *PREPOSITIONS - {"about", "around", "over"},
                "when",
                "while",
                "if",
                "because",
            )
            if opens and not paired and following.lower != "as":
                return at + 1
    return None


def _gap(parsed: Parse, clause: Words, verb: Word) -> int:
    """Where a moved noun phrase came from."""
    if place := _stranded(parsed, clause, verb):
        return place
    positions = {word.i: at for at, word in enumerate(clause)}

    def objects(of: Word) -> list[Word]:
        return [w for w in parsed.children(of, "dobj", "dative", "attr", "acomp") if w.i > of.i]

    # After these verbs, an infinitive gives the purpose.
    takes_purpose = verb.lemma in ("use", "do", "take", "build", "bring", "create", "make") and not objects(
        verb
    )
    if not takes_purpose and len(clause) > 2 and clause[-2].lower == "to" and clause[-1].is_verb:
        return len(clause)
    while not takes_purpose and (
        inner := [w for w in parsed.children(verb, "xcomp", "ccomp") if w.i > verb.i and w.is_verb]
    ):
        if inner[0].i == verb.i + 1 and inner[0].is_finite:
            return positions[verb.i] + 1  # "who did she say was there"
        if objects(inner[0]) and verb.lemma not in ("want", "try", "plan", "hope", "decide", "ask", "have"):
            break
        verb = inner[0]
    last = verb.i
    for word in (*objects(verb), *parsed.children(verb, "prt")):
        last = max(
            last, parsed.subtree(word, ("prep", "relcl", "acl") * (verb.lemma not in _NAMING_VERBS))[-1].i
        )
    return positions.get(last, len(clause) - 1) + 1


def _start_of_predicate(parsed: Parse, rest: Words) -> int:
    """In what follows a form of "be", where the subject ends."""
    if len(rest) > 1 and rest[1].tag in ("EX", "PRP"):
        return 2
    for at, word in enumerate(rest[2:], 2):
        if word.lower in ("when", "than"):
            return at
        if word.head == rest[0].i and word.dep in ("acomp", "attr", "prep", "advmod", "advcl", "neg"):
            if (start := at - (word.i - parsed.subtree(word)[0].i)) > 1:
                return start
    for at, word in enumerate(rest[2:], 2):
        predicative = word.tag in ("JJ", "JJR", "VBN") and word.text.islower() and rest[at - 1].is_noun
        if (
            predicative
            and (word is rest[-1] or rest[at + 1].tag in ("IN", "TO"))
            and parsed.words[0].tag == "WRB"
        ):
            return at
    if rest[-1].lower not in PREPOSITIONS:
        return len(rest) - (len(rest) > 2 and rest[-1].tag == "JJ")
    at = len(rest) - 1
    for place in range(len(rest) - 2, 1, -1):
        if rest[place].lower in ("a", "an", "the") and rest[place - 1].tag != "IN":
            return place
    return at - (at > 2 and (rest[at - 1].tag in ("JJ", "VBN") or rest[at - 1].lower in ("part", "home")))


def _yes_or_no(parsed: Parse, words: Words) -> Question | None:
    start = next(
        (w.i for w in words if w.lower in _AUXILIARIES and (w.i == 0 or words[w.i - 1].text == ",")), None
    )
    if start is None or len(words) - start < 3:
        return None
    rest = words[start:]
    auxiliary = replace(rest[0], text=rest[0].lower)
    if verb := _main_verb(parsed, rest):
        subject, clause = _uninvert(rest, verb)
    elif auxiliary.text in BE and (split := _start_of_predicate(parsed, rest)) < len(rest):
        subject, clause = list(rest[1:split]), [*rest[1:split], auxiliary, *rest[split:]]
    else:
        return None
    predicate = [w for w in rest[1:] if w not in subject and w.lower != "not"]
    negated = f"{spell(subject)} {auxiliary.text} not {spell(predicate)}"
    return Question(
        parsed, "whether", spell(clause), lead=spell(words[:start]), subject=spell(subject), negated=negated
    )
