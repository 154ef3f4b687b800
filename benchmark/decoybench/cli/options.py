"""The options of every command that runs a submission."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

import typer

from decoybench.harness.limits import Limits

RunnerName = Annotated[
    str | None, typer.Option(help="docker or process. Default: docker, where an engine answers.")
]

Gpus = Annotated[
    str | None,
    typer.Option(metavar="all|0,1", help="Run a copy on each of these GPUs, over shards of the work."),
]
RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the shards over the Ray cluster at HOST:PORT, or auto."),
]
RunSuite = Annotated[str, typer.Option(help="Of a run that is given by a submission's name.")]
ExportFormat = Annotated[
    str | None, typer.Option("--format", metavar="csv|json|latex", help="Print that, and write no page.")
]
ExportTable = Annotated[
    str | None, typer.Option(help="Which table to export. Default: the first; for json, all.")
]

_HELP = {
    "memory_gb": "Limit on a container's memory.",
    "processes": "Limit on a container's processes and threads.",
    "startup_seconds": "Limit on the time until the greeting.",
    "batch_seconds": "Limit on the time for one batch.",
    "line_mb": "Limit on the size of one reply.",
    "log_mb": "Limit on the log of the start-up, and of each batch.",
}


def with_limits(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command an option for each limit, in place of its argument `limits`."""

    def run(**options: Any) -> None:
        limits = Limits(**{name: options.pop(name) for name in _HELP})
        command(limits=limits, **options)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "limits"]
    parameters += [
        inspect.Parameter(
            limit.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=limit.default,
            annotation=Annotated[limit.type, typer.Option(help=_HELP[limit.name])],
        )
        for limit in fields(Limits)
    ]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run
