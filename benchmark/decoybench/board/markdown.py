"""The leaderboard as a Markdown page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from decoybench.board.cells import ABSENT, drop_cell, markdown_text, metric_cell, score_cell, with_interval
from decoybench.board.ranking import RANKED_SPLITS, Entry
from decoybench.board.table import markdown_table
from decoybench.results import Result
from decoybench.scoring.metrics import main_metric

HEADER = "<!-- Written by `decoybench leaderboard` from the stored results. Do not edit. -->"

_INTRODUCTION = """\
# Leaderboard

Scores run from 0 to 100: accuracy on MultiRC and FEVER, F1 on SQuAD and AddSent. Brackets hold a 95% interval
from a bootstrap over documents.

**Overall** is the mean, over MultiRC, FEVER and SQuAD, of each task's worst split, `clean` included. AddSent
stands beside it and does not count. A **rank** such as 1–2 is a tie: the paired interval of the difference
between those entries includes zero."""

_SUITES = {
    "full": "ERASER's test sets, 40 of SQuAD dev's 48 articles, and all of AddSent.",
    "medium": "2,000 rows of each task from `full`, those of `lite` among them, for smaller differences.",
    "lite": "A draw from `full` that a laptop's CPU can run. It tells apart differences of about 3 points "
    "in the overall score: read nothing into smaller ones.",
    "dev": "The data that submissions are tuned on. These scores are not ranked, and are listed by name.",
}
_TASKS = {"multirc": "MultiRC", "fever": "FEVER", "squad": "SQuAD"}
_ADDSENT = {"clean": "Originals", "addsent": "AddSent", "addonesent": "AddOneSent"}
_RATIONALE_SPLITS = (
    ("multirc", "attacked"),
    ("fever", "attacked"),
    ("squad", "append-1"),
    ("squad", "prepend-1"),
)
_RATIONALE_METRICS = {
    "attack_inclusion": "Attack tokens included",
    "non_attack_inclusion": "Other tokens included",
    "rationale_precision": "Precision",
    "rationale_recall": "Recall",
    "rationale_f1": "F1",
}

_Row = dict[str, str]


def render(boards: Mapping[str, Sequence[Entry]]) -> str:
    """The page for the entries of each suite, as `ranking.ranked` gives them."""
    blocks = [HEADER, _INTRODUCTION]
    # A board on which nothing ranks comes after those that rank.
    for suite in sorted(boards, key=lambda suite: suite == "dev" or not any(e.rank for e in boards[suite])):
        blocks += _board(suite, boards[suite])
    if not boards:
        blocks.append("No results have been published.")
    return "\n\n".join(blocks) + "\n"


def _board(suite: str, entries: Sequence[Entry]) -> Iterator[str]:
    ranks = suite != "dev"
    if not ranks:
        entries = sorted(entries, key=lambda entry: entry.result.submission.name)
    results = [entry.result for entry in entries]
    yield f"## `{suite}`" if ranks else f"## `{suite}` (not ranked)"
    yield _SUITES[suite]
    yield markdown_table(_standing(entry, ranks) for entry in entries)
    if any(not _isolated(result) for result in results):
        yield "† Not isolated: run as a plain process, outside a container."
    if any(result.failed for result in results):
        yield "‡ Some examples failed, and got the worst value of every metric."

    sections = {
        "What the entries are": ("", [_card(entry) for entry in entries]),
        "What the attack takes": (
            "The clean score less the attacked one, with its paired interval. For SQuAD, the worst attack.",
            [_drops(result) for result in results if result.drops],
        ),
        "Rationales": (
            "The share of the distractors' tokens, and of all others, that the model read. An empty\n"
            "rationale lets no attack in, so these figures do not rank. Precision, recall and F1 are of\n"
            "tokens, against the human rationales.",
            [row for result in results for row in _rationales(result)],
        ),
        "SQuAD with k distractors": (
            "F1 with k distractors after the paragraph, and before it.",
            [_by_distractors(result) for result in results if "squad" in result.scores],
        ),
        "Jia and Liang's attacks": (
            "F1 on the crowd-checked files, each question scored by its worst version.",
            [_addsent(result) for result in results if "squad_addsent" in result.scores],
        ),
    }
    for title, (note, rows) in sections.items():
        if rows:
            yield from filter(None, [f"### {title} (`{suite}`)", note, markdown_table(rows)])


def _standing(entry: Entry, ranks: bool) -> _Row:
    result, overall = entry.result, entry.overall
    row = _named(result)
    if ranks:
        row = {"Rank": _rank(entry), **row}
        row["Overall"] = f"**{with_interval(overall.value, overall.interval)}**" if overall else ABSENT
    for task, title in _TASKS.items():
        row[f"{title} clean"] = score_cell(result, task, "clean")
        heading = f"{title} worst attack" if task == "squad" else f"{title} attacked"
        row[heading] = score_cell(result, task, _worst_attack(result, task))
    return row | {"AddSent": score_cell(result, "squad_addsent", "addsent")}


def _rank(entry: Entry) -> str:
    if entry.rank is None:
        return "unranked"
    best, worst = entry.rank
    return str(best) if best == worst else f"{best}–{worst} (tied)"


def _card(entry: Entry) -> _Row:
    result, submission = entry.result, entry.result.submission
    notes = [] if result.suite == "dev" else [f"no overall rank: {why}" for why in entry.unranked]
    notes += [] if _isolated(result) else ["not isolated"]
    notes += [f"{result.failed:,} failed"] if result.failed else []
    return _named(result) | {
        "Description": markdown_text(submission.description),
        "Checkpoints": _listed(model.partition("@")[0] for model in submission.models),
        "Attacks trained on": _listed(submission.trained_on),
        "Notes": _listed(notes, "; "),
    }


def _drops(result: Result) -> _Row:
    drops = {title: drop_cell(result, task, _worst_attack(result, task)) for task, title in _TASKS.items()}
    return _named(result) | drops | {"AddSent": drop_cell(result, "squad_addsent", "addsent")}


def _rationales(result: Result) -> Iterator[_Row]:
    for task, split in _RATIONALE_SPLITS:
        if "non_attack_inclusion" in result.scores.get(task, {}).get(split, {}):
            place = {"Split": f"{_TASKS[task]} {split}", "Score": score_cell(result, task, split)}
            shares = {title: metric_cell(result, task, split, m) for m, title in _RATIONALE_METRICS.items()}
            yield _named(result) | place | shares


def _by_distractors(result: Result) -> _Row:
    return _named(result) | {s: metric_cell(result, "squad", s, "f1") for s in RANKED_SPLITS["squad"]}


def _addsent(result: Result) -> _Row:
    return _named(result) | {title: score_cell(result, "squad_addsent", s) for s, title in _ADDSENT.items()}


def _worst_attack(result: Result, task: str) -> str:
    """The attacked split with the lowest score; or one that the result lacks, since that might be it."""
    scores, metric = result.scores.get(task, {}), main_metric(task)
    return min(RANKED_SPLITS[task][1:], key=lambda split: scores[split][metric] if split in scores else -1)


def _isolated(result: Result) -> bool:
    return result.run.get("isolated") is True


def _named(result: Result) -> _Row:
    marks = ("" if _isolated(result) else " †") + (" ‡" if result.failed else "")
    return {"Submission": markdown_text(result.submission.name) + marks}


def _listed(texts: Iterable[str], separator: str = ", ") -> str:
    return markdown_text(separator.join(texts)) or ABSENT
