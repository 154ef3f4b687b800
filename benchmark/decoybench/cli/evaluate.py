"""`decoybench evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from decoybench.cli.terminal import say

_REASONS_SHOWN = 5


def evaluate(
    submission: Annotated[str, typer.Argument(help="A name under submissions/, or a folder.")],
    suite: Annotated[
        str | None, typer.Option(help="sample, dev, lite or full. Default: lite, or sample without the data.")
    ] = None,
    task: Annotated[list[str] | None, typer.Option(help="Run only this task. May be repeated.")] = None,
    split: Annotated[list[str] | None, typer.Option(help="Run only this split. May be repeated.")] = None,
    runner: Annotated[
        str | None, typer.Option(help="docker or process. Default: docker, where an engine answers.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where to save. Default: runs/SUITE/SUBMISSION.")] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Also save under leaderboard/results.")] = False,
) -> None:
    """Run a submission over a suite, print its scores and save the result."""
    from rich.console import Console

    from decoybench.board.summary import summary_tables
    from decoybench.cli.progress import progress_bar
    from decoybench.evaluation import run_evaluation

    with progress_bar() as on_progress:
        evaluation = run_evaluation(
            submission,
            suite=suite,
            tasks=task or (),
            splits=split or (),
            runner=runner,
            out=out,
            publish=publish,
            on_progress=on_progress,
            notify=say,
        )
    Console().print(*summary_tables(evaluation.result))
    for folder in evaluation.folders:
        say(f"Saved {folder / 'result.json'} and the predictions ({evaluation.result.suite} suite).")
    if publish:
        say("Run `make leaderboard` to put it on the board.")
    if evaluation.errors:
        say(f"{evaluation.errors.total()} examples failed, and count as wrong. The commonest reasons:")
        for reason, count in evaluation.errors.most_common(_REASONS_SHOWN):
            say(f"  {count} × {reason}")
        if evaluation.log:
            say(f"The end of the submission's log:\n{evaluation.log}")
        raise typer.Exit(1)
