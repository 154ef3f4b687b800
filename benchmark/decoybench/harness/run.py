"""Getting a prediction for every example from a submission that may fail at any point."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from decoybench.errors import DecoybenchError
from decoybench.harness.conversation import Conversation, OutOfStep
from decoybench.harness.output import Fault, Output
from decoybench.harness.plan import Question, plan
from decoybench.harness.replies import Greeting
from decoybench.harness.runner import Runner
from decoybench.harness.submission import PROTOCOL_TASKS
from decoybench.harness.text import Notify
from decoybench.tasks.examples import Prediction, Split

PATIENCE = 5
"""A task is given up when this many of its examples in a row have each, alone, caused a fault."""


@dataclass(frozen=True, slots=True)
class Run:
    predictions: dict[tuple[str, str], dict[str, Prediction]]
    """By task and split, then by example id, in the split's order."""
    device: str | None
    seconds: float
    log: str
    """The end of the submission's log at its first failure, fit to print; empty if nothing failed."""


def run_splits(
    runner: Runner, splits: Sequence[Split], on_progress: Callable[[int, int], None], notify: Notify
) -> Run:
    """Ask a prepared runner's submission about every example. Raises if it cannot start even once."""
    started = time.monotonic()
    shares = plan(splits)
    total = sum(len(split.examples) for split in splits)
    supervisor = _Supervisor(runner, lambda done: on_progress(done, total), notify)
    on_progress(0, total)
    for share in shares:
        supervisor.answer(share)
    answers = supervisor.predictions
    return Run(
        predictions={
            (s.task, s.name): {e.id: answers[s.task, s.name, e.id] for e in s.examples} for s in splits
        },
        device=", ".join(supervisor.devices) or None,
        seconds=time.monotonic() - started,
        log=supervisor.log,
    )


class _Supervisor:
    def __init__(self, runner: Runner, on_progress: Callable[[int], None], notify: Notify) -> None:
        self._runner, self._on_progress, self._notify = runner, on_progress, notify
        self._said: set[str] = set()
        self._has_started = False
        self._done = 0
        self._suspects: set[Question] = set()
        self._strikes: Counter[str] = Counter()
        self._given_up: dict[str, str] = {}
        self.predictions: dict[tuple[str, str, str], Prediction] = {}
        self.devices: list[str] = []
        self.log = ""

    def answer(self, share: list[Question]) -> None:
        """Start the submission, again after each fault, until every question has a prediction."""
        # Sorting is stable, so each task's questions stay shuffled.
        waiting = deque(sorted(share, key=lambda question: question.task))
        while waiting := self._without_given_up(waiting):
            output, batch, failures = Output(self._runner.limits), [], 0
            try:
                with self._runner.start(output) as instance:
                    conversation = Conversation(instance, output, self._runner.limits)
                    size = self._greeted(conversation.greeting())
                    while waiting:
                        batch = self._next_batch(waiting, size)
                        predictions = conversation.ask(batch)
                        self._strikes[batch[0].task] = 0
                        failures += any(prediction.error for prediction in predictions)
                        for prediction in predictions:
                            self._record(waiting.popleft(), prediction)
                    conversation.finish()
                if conversation.warning:
                    self._say(f"The submission {conversation.warning}.")
            except Fault as fault:
                failures += 1
                self._blame(fault, batch, waiting, output.log_tail())
            if failures:
                self.log = self.log or output.log_tail()

    def _greeted(self, greeting: Greeting) -> int:
        self._has_started = True
        device = greeting.device
        if device and device not in self.devices:
            self.devices.append(device)
        if self._runner.gpus and not (device or "").lower().startswith(("cuda", "gpu")):
            reported = f"the device {device}" if device else "no device"
            self._say(f"The GPU ({self._runner.gpus[0]}) seems unused: the submission reports {reported}.")
        return greeting.batch_size

    def _next_batch(self, waiting: deque[Question], size: int) -> list[Question]:
        first = waiting[0]
        if first in self._suspects:
            return [first]
        batch = [waiting[index] for index in range(min(size, len(waiting)))]
        return [question for question in batch if question.task == first.task]

    def _blame(self, fault: Fault, batch: list[Question], waiting: deque[Question], log: str) -> None:
        if not self._has_started:
            ending = f"The end of its log:\n{log}" if log else "Its log is empty."
            raise DecoybenchError(f"The submission {fault}, before any example was sent. {ending}") from fault
        cause = f"the submission {fault}"
        if not batch or isinstance(fault, OutOfStep):
            self._say(f"Giving up: {cause}.")
            self._given_up |= dict.fromkeys(PROTOCOL_TASKS, cause)
        elif len(batch) > 1:
            self._say(f"The submission {fault}. Starting it again, to try that batch one example at a time.")
            self._suspects = set(batch)
        else:
            self._say(f"An example failed: {cause}.")
            task = batch[0].task
            self._record(waiting.popleft(), Prediction(error=cause))
            self._strikes[task] += 1
            if self._strikes[task] == PATIENCE:
                self._say(f"Giving up on {task}: {PATIENCE} examples in a row failed.")
                self._given_up[task] = cause

    def _without_given_up(self, waiting: deque[Question]) -> deque[Question]:
        for question in waiting:
            if cause := self._given_up.get(question.task):
                self._record(question, Prediction(error=f"not answered, because {cause}"))
        return deque(question for question in waiting if question.task not in self._given_up)

    def _record(self, question: Question, prediction: Prediction) -> None:
        self.predictions.update(dict.fromkeys(question.examples, prediction))
        self._done += len(question.examples)
        self._on_progress(self._done)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._notify(message)
