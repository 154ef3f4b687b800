"""How much of the defence is left under the attacks that it has not seen."""

from collections.abc import Iterator

from decoybench.errors import DecoybenchError
from decoybench.reporting.findings.claims import Test
from decoybench.reporting.findings.measures import Measures
from decoybench.reporting.rankings.places import Entry
from decoybench.results.companions import Adaptive
from decoybench.scoring import bootstrap
from decoybench.scoring.bootstrap import Estimate
from decoybench.tasks.catalogue import ADAPTIVE

_SUITE, _RANKING = "lite", "worst"
_UNSEEN = ("camouflaged", "multiple")
_COMPARED = (
    ("rationale_roberta", "baseline_roberta"),
    ("rationale_roberta", "augmented_roberta"),
    ("wary_roberta", "rationale_roberta"),
    ("twin_baseline", "baseline_roberta"),
    ("twin_baseline", "rationale_roberta"),
)


def claims(measures: Measures) -> Iterator[Test]:
    def on(name: str, split: str) -> Estimate:
        entry = _entry(measures, name)
        tasks = entry.places[_RANKING].parts
        if split == ADAPTIVE:
            return bootstrap.mean(_searched(entry).estimate(task.name) for task in tasks)
        return bootstrap.mean(entry.result.estimate(t.name, split) for t in tasks if split in t.splits)

    def worst(name: str) -> Estimate:
        return bootstrap.mean(_entry(measures, name).places[_RANKING].parts.values())

    for more, less in _COMPARED:
        claim = f"`{more}` beats `{less}`"
        for split in (*_UNSEEN, ADAPTIVE):
            yield Test(claim, f"`{split}`", on(more, split) - on(less, split), None)
        yield Test(claim, "worst score", worst(more) - worst(less), None)


def _entry(measures: Measures, name: str) -> Entry:
    board = measures.boards().get(_SUITE)
    for entry in board.entries if board else ():
        if entry.result.submission.name == name and (place := entry.places.get(_RANKING)):
            for why in place.reasons:
                raise DecoybenchError(f"The {_SUITE} entry of {name} has no worst-case score: it {why}.")
            return entry
    raise DecoybenchError(f"There is no {_SUITE} entry of {name} in a ranking named {_RANKING}.")


def _searched(entry: Entry) -> Adaptive:
    assert entry.companions.adaptive
    return entry.companions.adaptive
