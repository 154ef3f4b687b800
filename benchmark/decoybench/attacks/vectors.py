"""Word similarity that comes out the same on every CPU: the vectors are rounded to integers first."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from decoybench.attacks import resources

_SCALE = 256  # a power of two, so that scaling is exact


@lru_cache(maxsize=1 << 14)
def _vector(word: str) -> tuple[NDArray[np.int64], float]:
    vector = np.rint(np.asarray(resources.pipeline().vocab.get_vector(word)) * _SCALE).astype(np.int64)
    return vector, math.sqrt(int(vector @ vector))


def known(word: str) -> bool:
    return _vector(word)[1] > 0


def similarity(first: str, second: str) -> float:
    """The cosine of two words, or 0 if one has no vector."""
    (a, a_length), (b, b_length) = _vector(first), _vector(second)
    return int(a @ b) / (a_length * b_length) if a_length and b_length else 0.0


@lru_cache(maxsize=1 << 14)
def nearest_first(word: str, pool: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(pool, key=lambda other: (-similarity(word, other), other)))


@lru_cache(maxsize=1 << 14)
def affinity(word: str, pool: tuple[str, ...]) -> float:
    """How well a word fits among others: its similarity to the three nearest."""
    return math.fsum(similarity(word, other) for other in nearest_first(word, pool)[:3]) / 3
