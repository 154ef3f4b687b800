"""A distractor for a MultiRC row: the candidate, stated as the answer to a question about something else."""

import re
from random import Random

from decoybench.attacks import checks, lexicon, style, topic
from decoybench.attacks.annotate import is_function_word, parse
from decoybench.attacks.mutation import Mutation, NoStandInError, fold
from decoybench.attacks.names import find_names
from decoybench.attacks.placement import place
from decoybench.attacks.questions import Question, analyse
from decoybench.attacks.statements import Answer, state, with_lead, without_question_words
from decoybench.attacks.words import CALENDAR, PREPOSITIONS, QUESTION_WORDS
from decoybench.tasks.attack import Attack
from decoybench.tasks.examples import Example

_WH = "|".join(sorted(QUESTION_WORDS))


def attack(example: Example, rng: Random) -> Attack | None:
    question = analyse(style.from_multirc(example.query))
    if question is None:
        return None
    candidate = example.candidate or ""
    answer = _as_answer(candidate, example.context)
    taken = fold(" ".join((example.context, example.query, candidate)))
    names = find_names(question.parse, example.context)
    for targets in topic.topics(question.parse, names, question.asked):
        mutation = Mutation(rng, taken)
        try:
            topic.change(targets, question.parse, mutation)
            statement = _statement(question, answer, targets, example.context, mutation)
        except NoStandInError:
            continue
        text = style.sentence(without_question_words(mutation.apply(statement)), "multirc")
        if (
            topic.is_changed(targets, statement)
            and checks.is_statement(text)
            and not checks.restates(text, example.query)
        ):
            return Attack((text,), place(example, rng))
    return None


def _statement(
    question: Question, answer: Answer, targets: list[topic.Target], context: str, mutation: Mutation
) -> str:
    if question.kind == "whether":
        denies = re.search(r"^(no|false)\b|\b(not|never)\b|n't", answer.text, re.I)
        return with_lead(question, question.negated if denies else question.before)
    # "Who is Ann?": to give her role to someone else would be to deny it to her.
    if (
        question.form == "equated"
        and question.subject.lower().endswith(targets[0].text.lower())
        and len(question.subject.split()) <= len(targets[0].text.split()) + 1
    ):
        topic.change(find_names(parse(answer.text), context), question.parse, mutation)
    if answer.shape != "clause":
        return state(question, answer)
    # A whole clause asserts something by itself, so it too must be about something else.
    clause = parse(answer.text)
    subject = clause.subject(clause.root)
    names = [name for name in find_names(clause, context) if not name.is_adjective]
    named = topic.names_in(clause, subject, names) if subject else []
    topic.change(named, clause, mutation)
    echoes = subject is not None and any(
        targets[0].text.lower().endswith(w.lower) for w in clause.subtree(subject) if w.is_noun
    )
    asked = {w.lemma for w in question.parse.words if w.text.isalpha() and not is_function_word(w.text)}
    rephrases = len(asked & {w.lemma for w in clause.words}) * 2 > len(asked) + 1
    if (
        (rephrases or (echoes and question.kind != "why"))
        and answer.first not in ("because", "that", *PREPOSITIONS)
        and topic.is_changed(targets, answer.text)
    ):
        if clause.root.lemma == "be":
            topic.change(names, clause, mutation)
        for verb in clause.words:  # "tin is soft and iron is hard"
            if verb.dep in ("conj", "ccomp") and (other := clause.subject(verb)):
                noun = topic.main_noun(clause, other)
                topic.change(
                    topic.names_in(clause, other, names) or ([noun] if noun else []), clause, mutation
                )
        return answer.text
    return state(question, answer)


def _as_answer(candidate: str, context: str) -> Answer:
    """The candidate's first sentence, as it would be written inside another."""
    text = re.sub(r"^(?:\d|[a-d])[.)] |^[-•:,. ]+(?!\d)", "", style.prose(candidate).replace("?", ""))
    text = re.split(r"(?<=[a-z\d]{2})(?<!Mrs)(?<!Gov)[.!] (?=[A-Z\d])", text)[0]
    text = text.replace('"', "") if text.count('"') % 2 or re.fullmatch('"[^"]*"\\W*', text) else text
    text = re.sub(r"(?<!\.[A-Za-z])[ .!,;:]+$", "", text)
    text = re.sub(r"^[Ww]hen\b", "once", text)
    if re.search(rf"\b({_WH})\b", without_question_words(text), re.I):
        text = re.sub(rf"^(?:{_WH})\b ?", "", text, flags=re.I)
        text = re.sub(r"\bhow(?= [a-z])", "the way", re.sub(r"\bwhat\b", "the thing that", text))
        text = re.split(rf"(?i),? ?\b(?:{_WH})\b", without_question_words(text))[0]
    if not re.search(r"\w", text):
        return Answer("something", "noun")
    parsed = parse(text)
    first, root = parsed.words[0], parsed.root
    names = find_names(parsed, context)
    opens_with_name = bool(names) and names[0].words[0] is first
    if not opens_with_name and first.text.istitle() and first.text != "I" and first.lower not in CALENDAR:
        text = text[0].lower() + text[1:]
    finite = root.is_finite or any(w.is_finite for w in parsed.children(root, "aux", "auxpass"))
    if finite and parsed.subject(root):
        return Answer(text, "clause")
    if (
        first.is_verb
        and lexicon.is_common(first.text)
        and not opens_with_name
        and first.dep not in ("amod", "compound")
    ):
        if first.tag == "VBG":
            return Answer(text, "gerund")
        return Answer(text, "verb" if lexicon.is_base_verb(first.lower) else "predicate")
    plural = root.tag == "NNS" or bool(parsed.children(root, "conj"))
    if any(root in name.words for name in names):
        return Answer(text, "name", plural)
    if any(word.tag == "CD" for word in parsed.words[:2]):
        return Answer(text, "number")
    return Answer(text, "adjective" if root.tag.startswith(("JJ", "RB")) else "noun", plural)
