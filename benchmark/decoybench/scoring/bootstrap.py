"""95% intervals from a seeded bootstrap over documents.

The draws depend only on the task and the number of documents. So two tallies of the same documents are
resampled alike, and the difference of their resamples is a paired one.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
_DECIMALS = 6

Interval = tuple[float, float]
Term = tuple[str, float, int]
"""What one example or question adds to a metric: its document, a numerator and a denominator."""


@dataclass(frozen=True)
class Tally:
    """A metric's numerator and denominator in each document, in the order of the documents' names."""

    sums: tuple[float, ...]
    counts: tuple[int, ...]

    @classmethod
    def of(cls, terms: Iterable[Term], documents: Iterable[str]) -> "Tally":
        parts: dict[str, list[float]] = defaultdict(list)
        counts: dict[str, int] = defaultdict(int)
        for document, numerator, denominator in terms:
            parts[document].append(numerator)
            counts[document] += denominator
        names = sorted(set(documents))
        sums = tuple(round(math.fsum(parts[name]), _DECIMALS) for name in names)
        return cls(sums, tuple(counts[name] for name in names))


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, with what it comes to in each resample: NaN where it is undefined."""

    value: float
    resamples: NDArray[np.float64]

    @classmethod
    def of(cls, value: float, tally: Tally, task: str) -> "Estimate":
        if len(tally.counts) < 2:
            return cls(value, np.full(RESAMPLES, np.nan))
        draws, scale = _draws(task, len(tally.counts)), 10**_DECIMALS
        # Whole numbers add up exactly, in whatever order this CPU's matrix product takes them.
        sums = draws @ np.rint(np.array(tally.sums) * scale)
        counts = draws @ np.array(tally.counts, dtype=np.float64)
        with np.errstate(invalid="ignore"):
            return cls(value, 100 * sums / (scale * counts))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.resamples - other.resamples)

    @property
    def interval(self) -> Interval | None:
        """The middle 95% of the resamples, widened if need be to hold the value. One document has none."""
        defined = np.sort(self.resamples[~np.isnan(self.resamples)])
        if not len(defined):
            return None
        tail = len(defined) // 40
        low, high = round(float(defined[tail]), 4), round(float(defined[-1 - tail]), 4)
        return min(low, self.value) + 0.0, max(high, self.value) + 0.0  # adding zero turns -0.0 into 0.0


def worst(estimates: Iterable[Estimate]) -> Estimate:
    """The lowest of several scores, chosen again in each resample."""
    listed = list(estimates)
    return Estimate(min(e.value for e in listed), np.minimum.reduce([e.resamples for e in listed]))


def mean(estimates: Iterable[Estimate]) -> Estimate:
    listed = list(estimates)
    resamples = sum((e.resamples for e in listed), np.zeros(RESAMPLES))
    return Estimate(math.fsum(e.value for e in listed) / len(listed), resamples / len(listed))


@lru_cache(maxsize=4)
def _draws(task: str, documents: int) -> NDArray[np.float64]:
    """How often each resample (a row) draws each document (a column)."""
    # numpy promises a bit generator's raw stream for good, and not what Generator's methods make of it.
    stream = np.random.PCG64(int.from_bytes(hashlib.sha256(task.encode()).digest()[:8]))
    draws = np.empty((RESAMPLES, documents))
    for row in draws:
        drawn = stream.random_raw(documents) % np.uint64(documents)
        row[:] = np.bincount(drawn.astype(np.intp), minlength=documents)
    return draws
