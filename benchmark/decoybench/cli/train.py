"""`decoybench train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from decoybench import paths
from decoybench.cli.terminal import say
from decoybench.errors import DecoybenchError, unknown

_RECIPE = "recipe.toml"


def train(
    recipe: Annotated[str, typer.Argument(help="A recipe file, its folder, or an included submission.")],
    part: Annotated[list[str] | None, typer.Option(help="Train only this part. May be repeated.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: weights/ beside the recipe.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Reuse stages that have finished.")] = False,
) -> None:
    """Train a reference model's weights from its recipe."""
    places = (Path(recipe), Path(recipe, _RECIPE), paths.SUBMISSIONS / recipe / _RECIPE)
    file = next((place for place in places if place.is_file()), None)
    if file is None:
        raise unknown("recipe", recipe, sorted(p.parent.name for p in paths.SUBMISSIONS.glob(f"*/{_RECIPE}")))
    sys.path.insert(0, str(paths.SUBMISSIONS))
    try:
        from reference.training.train import train as run

        run(file, out or file.parent / "weights", part or [], resume, say)
    except ModuleNotFoundError as error:
        raise DecoybenchError(
            f"Training needs {error.name}. Use `make train`, or install decoybench[train,attacks]."
        ) from error
