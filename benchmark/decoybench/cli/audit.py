"""`decoybench audit`."""

import secrets
from typing import Annotated

import typer

from decoybench.cli.options import RunnerName, with_limits
from decoybench.cli.terminal import report, say
from decoybench.harness.limits import Limits


@with_limits
def audit(
    limits: Limits,
    submission: Annotated[str, typer.Argument(help="A name under submissions/, or a folder.")],
    suite: Annotated[str, typer.Option(help="Where the examples are drawn from.")] = "lite",
    task: Annotated[list[str] | None, typer.Option(help="Audit only this task. May be repeated.")] = None,
    size: Annotated[int, typer.Option(min=20, help="About this many examples of each task.")] = 200,
    seed: Annotated[
        int | None,
        typer.Option(min=0, help="For the draw and the attacks. Default: a new one, which is printed."),
    ] = None,
    runner: RunnerName = None,
) -> None:
    """Cross-examine a submission: independence, use of the context, memorised attacks, faithfulness."""
    from decoybench.audit.run import audit as run
    from decoybench.harness.runners import choose_runner
    from decoybench.harness.submission import load_submission

    seed = secrets.randbelow(10**12) if seed is None else seed
    chosen = choose_runner(load_submission(submission), runner, limits, say)
    say(f"The seed is {seed}.")
    if not chosen.isolated:
        say("Outside a container a submission can keep what it has seen, and so pass any of these checks.")
    verdicts = set()
    for finding in run(chosen, suite, task or (), size, seed):
        verdicts.add(finding.verdict)
        heading = f"{finding.verdict or 'measured':<12} {finding.task}, {finding.check}: {finding.summary}"
        report(heading, finding.evidence, indent=15)
    if "failed" in verdicts:
        print("The audit FAILED.")
        raise typer.Exit(1)
    unsure = "Nothing failed, but a check is inconclusive. Try a larger --size."
    print(unsure if "inconclusive" in verdicts else "The audit passed.")
