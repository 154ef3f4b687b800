"""The `decoybench` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from decoybench.cli.evaluate import evaluate
from decoybench.cli.export import export
from decoybench.cli.leaderboard import leaderboard
from decoybench.cli.score import score
from decoybench.cli.terminal import say
from decoybench.cli.train import train
from decoybench.errors import DecoybenchError

app = typer.Typer(
    help="Does a reading model ignore a misleading sentence planted in its text?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (evaluate, export, score, leaderboard, train):
    app.command()(command)


def main() -> None:
    try:
        app()
    except DecoybenchError as error:
        say(f"Error: {error}")
        sys.exit(2)
