"""`decoybench leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

from decoybench.cli.terminal import say
from decoybench.errors import DecoybenchError
from decoybench.files import read_text, write_atomically


def leaderboard(
    results: Annotated[
        Path, typer.Option(metavar="DIR", help="The published results, each in SUITE/NAME/.")
    ] = Path("leaderboard/results"),
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page to write.", show_default="README.md beside DIR"),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if the page is stale.")] = False,
) -> None:
    """Write the leaderboard from the stored results."""
    from decoybench.board.markdown import HEADER, render
    from decoybench.board.published import frozen_tasks, read_published
    from decoybench.board.ranking import ranked

    published = read_published(results)
    page = render({suite: ranked(found, frozen_tasks(suite)) for suite, found in published.items()})
    path = out or results.resolve().parent / "README.md"
    old = read_text(path) if path.exists() else ""
    if check:
        if old != page:
            raise DecoybenchError(f"{path} is stale. Write it again with `decoybench leaderboard`.")
        say(f"{path} is up to date.")
        return
    if old.strip() and HEADER not in old:
        raise DecoybenchError(f"{path} is not a leaderboard, so it is left alone. Name another with --out.")
    write_atomically(path, page)
    say(f"Wrote {path}.")
