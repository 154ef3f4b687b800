"""The generated tables of docs/findings.md."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, product

from decoybench.errors import unknown
from decoybench.reporting.board.cells import ABSENT, number, with_interval
from decoybench.reporting.board.table import markdown_table
from decoybench.reporting.findings import claims, reading, survival
from decoybench.reporting.findings.measures import Measures, Score

_BLOCK = re.compile(r"(<!-- table: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_REGIMES = ("baseline", "augmented", "human", "rationale", "human_augmented")
_MARKS = {"held": "▲ ", "reversed": "▼ ", "too close to call": ""}

_Rows = Iterable[dict[str, str]]


def fill(page: str, measures: Measures) -> str:
    """The page with a table between each `<!-- table: NAME -->` and its `<!-- end -->`."""
    tables: dict[str, _Rows] = {
        "defences": _grid(reading.defences(measures), "Entry"),
        "twin filter": _grid(reading.twin_filter(measures), "Gain from `twin_filter`"),
        "language models": _grid(reading.language_models(measures)),
        "strong readers": _grid(reading.strong_readers(measures)),
        "masks": _grid(reading.masks(measures), "Difference"),
        "rationale claims": _grid(chain(claims.main_claim(measures), claims.rationale_claims(measures))),
        "survival claims": _grid(survival.claims(measures)),
        "distractor claims": _grid(claims.distractor_claims(measures)),
        "training claims": _grid(claims.training_claims(measures)),
        "regimes": _regimes(measures),
    }

    def table(block: re.Match[str]) -> str:
        if block[2] not in tables:
            raise unknown("table", block[2], tables)
        return f"{block[1]}{markdown_table(tables[block[2]])}\n{block[3]}"

    return _BLOCK.sub(table, page)


def _grid(tests: Iterable[claims.Test], heading: str = "Claim") -> _Rows:
    """A line for each claim, and a column for each case."""
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for test in tests:
        cells[test.claim][test.case] = _cell(test)
    cases = dict.fromkeys(case for line in cells.values() for case in line)
    for claim, line in cells.items():
        yield {heading: claim} | {case: line.get(case, ABSENT) for case in cases}


def _cell(test: claims.Test) -> str:
    if not test.ours:
        return ABSENT
    published = "" if test.published is None else f" ({number(test.published)})"
    return f"{_MARKS[test.verdict]}{with_interval(test.ours.value, test.ours.interval)}{published}"


def _regimes(measures: Measures) -> _Rows:
    def both(figure: Callable[[Score], float | None], name: str, task: str) -> str:
        return " → ".join(number(figure(Score(name, task, split))) for split in ("clean", "attacked"))

    for regime in _REGIMES:
        line = {"Regime": f"`{regime}_`"}
        for (encoder, model), (task, title) in product(claims.ENCODERS.items(), claims.TASKS.items()):
            name = f"{regime}_{encoder}"
            ours = both(lambda score: measures.estimate(score).value, name, task)
            line[f"{model}, {title}"] = f"{ours} ({both(Score.published, name, task)})"
        yield line
