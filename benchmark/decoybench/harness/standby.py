"""Starting the next copy of a submission while the present one answers."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from decoybench.harness.output import Output
from decoybench.harness.runner import Instance, Runner


class Standby:
    """Holds at most one started copy, which has been sent nothing."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._pool = ThreadPoolExecutor(1)
        self._next: Future[Instance] | None = None
        self._held = ExitStack()
        self._output = Output(runner.limits)

    def order(self) -> None:
        if not self._next:
            self._output = Output(self._runner.limits)
            self._next = self._pool.submit(self._held.enter_context, self._runner.start(self._output))

    def take(self, owner: ExitStack) -> tuple[Instance, Output] | None:
        """The copy, which `owner` is now to end. None if none was ordered; raises if it could not start."""
        ordered, self._next = self._next, None
        if not ordered:
            return None
        instance = ordered.result()
        owner.enter_context(self._held.pop_all())
        return instance, self._output

    def close(self) -> None:
        self._pool.shutdown()
        self._held.close()
