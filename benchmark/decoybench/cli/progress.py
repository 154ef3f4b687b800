"""The progress of a run: a bar on a terminal, and a line for each tenth in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from decoybench.cli.terminal import say


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yields the function to tell how many inputs are done, of how many. Shows nothing until then."""
    console = Console(stderr=True)
    columns = ("Answering", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=console, refresh_per_second=2, speed_estimate_period=600)
    logged = -1

    def draw(done: int, total: int) -> None:
        if not bar.tasks:
            bar.add_task("", total=total)
            bar.start()
        bar.update(bar.task_ids[0], completed=done)

    def log(done: int, total: int) -> None:
        nonlocal logged
        if (tenths := 10 * done // max(total, 1)) > logged:
            logged = tenths
            say(f"Answering [{'##' * tenths:-<20}] {10 * tenths:3}% {done}/{total}")

    try:
        yield draw if console.is_interactive else log
    finally:
        if bar.tasks:
            bar.stop()
