"""`decoybench export`."""

import json
import sys
from typing import Annotated

import typer

from decoybench.support.terminal import say


def export(
    task: Annotated[str, typer.Argument(help="A task's name, NAME@VERSION, or its folder.")],
    split: Annotated[str, typer.Argument(help="One of its splits, such as clean.")],
    suite: Annotated[
        str | None,
        typer.Option(help="Such as sample, dev, lite (the default), pairs, or the unfrozen train."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(help="For train: a seeded draw of about this many examples.")
    ] = None,
) -> None:
    """Print a split as JSON Lines, with its answers and its attack and evidence spans."""
    from decoybench.workflows.export import export_rows

    sys.stdout.writelines(json.dumps(row) + "\n" for row in export_rows(task, split, suite, limit, say))
