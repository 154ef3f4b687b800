"""Attacking examples on all cores. An attack depends on its example alone, so the result is the same."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from decoybench.tasks.examples import Example

T = TypeVar("T")
CHUNK = 100
MAX_WORKERS = 8
"""Each comes to hold half a gigabyte of its own."""


def on_all_cores(work: Callable[[Example], T], examples: Sequence[Example]) -> Generator[T, None, None]:
    """In order. The first chunk loads spaCy and WordNet, and forked workers then share that memory.

    Forking is safe only on Linux, and a daemon, such as a data loader's worker, may not.
    """
    yield from map(work, examples[:CHUNK])
    rest = examples[CHUNK:]
    forks = sys.platform == "linux" and not multiprocessing.current_process().daemon
    workers = min(len(os.sched_getaffinity(0)), len(rest) // CHUNK, MAX_WORKERS) if forks else 1
    if workers < 2:
        yield from map(work, rest)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), initializer=_follow_parent)
    try:
        yield from pool.map(work, rest, chunksize=CHUNK)
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Ctrl-C is for the parent to handle, and a worker does not outlive it."""

    def exit_with(parent: multiprocessing.process.BaseProcess) -> None:
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with, args=[multiprocessing.parent_process()], daemon=True).start()
