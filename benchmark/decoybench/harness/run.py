"""Getting a prediction for every example from a submission that may fail at any point."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from decoybench.errors import DecoybenchError
from decoybench.harness.conversation import Conversation, OutOfStep
from decoybench.harness.journal import Journal, Place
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
    log: str = ""
    """The end of the submission's log at its first failure, fit to print; empty if nothing failed."""
    warnings: tuple[str, ...] = ()
    """Breaches that may have cost no example, each in words that continue "The submission"."""


def by_split(
    splits: Sequence[Split], predictions: Mapping[Place, Prediction]
) -> dict[tuple[str, str], dict[str, Prediction]]:
    return {(s.task, s.name): {e.id: predictions[s.task, s.name, e.id] for e in s.examples} for s in splits}


def run_splits(
    runner: Runner,
    splits: Sequence[Split],
    on_progress: Callable[[int, int], None],
    notify: Notify,
    journal: Journal | None = None,
) -> Run:
    """Ask a prepared runner's submission about every example that the journal lacks.

    Raises if it cannot start even once.
    """
    total = sum(len(split.examples) for split in splits)
    supervisor = _Supervisor(runner, lambda done: on_progress(done, total), notify, journal)
    if supervisor.predictions:
        notify(f"Going on from an unfinished run: {len(supervisor.predictions):,} of {total:,} are answered.")
    on_progress(len(supervisor.predictions), total)
    for share in plan(splits):
        supervisor.answer(share)
    return Run(
        predictions=by_split(splits, supervisor.predictions),
        device=", ".join(supervisor.devices) or None,
        seconds=supervisor.seconds(),
        log=supervisor.log,
        warnings=tuple(supervisor.warnings.values()),
    )


class _Supervisor:
    def __init__(
        self, runner: Runner, on_progress: Callable[[int], None], notify: Notify, journal: Journal | None
    ) -> None:
        self._runner, self._on_progress, self._notify, self._journal = runner, on_progress, notify, journal
        self._started = time.monotonic() - (journal.seconds if journal else 0)
        self._said: set[str] = set()
        self._has_started = False
        self._suspects: set[Question] = set()
        self._strikes: Counter[str] = Counter()
        self._given_up: dict[str, str] = {}
        self.predictions = dict(journal.predictions) if journal else {}
        self.devices = list(journal.devices) if journal else []
        self.warnings: dict[str, str] = {}
        self.log = ""

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def answer(self, share: list[Question]) -> None:
        """Start the submission, again after each fault, until every question has a prediction."""
        unanswered = (q for q in share if not all(place in self.predictions for place in q.examples))
        # Sorting is stable, so each task's questions stay shuffled.
        waiting = deque(sorted(unanswered, key=lambda question: question.task))
        while waiting := self._without_given_up(waiting):
            output, batch, failures, warnings = Output(self._runner.limits), [], 0, {}
            try:
                with self._runner.start(output) as instance:
                    conversation = Conversation(instance, output, self._runner.limits)
                    warnings = conversation.warnings
                    size = self._greeted(conversation.greeting())
                    while waiting:
                        batch = self._next_batch(waiting, size)
                        predictions = conversation.ask(batch)
                        self._strikes[batch[0].task] = 0
                        failures += any(prediction.error for prediction in predictions)
                        self._keep({waiting.popleft(): prediction for prediction in predictions})
                    conversation.finish()
            except Fault as fault:
                failures += 1
                if len(batch) > 1:  # its examples may all pass alone
                    warnings = {**warnings, "batch": f"{fault} on a batch"}
                self._blame(fault, batch, waiting, output.log_tail())
            for kind, warning in warnings.items():
                if kind not in self.warnings and kind != "batch":
                    self._notify(f"The submission {warning}.")
                self.warnings.setdefault(kind, warning)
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
            if str(fault) == "exited with status 0":
                ending = f"It must greet and then read requests, as sdk.serve(model) does. {ending}"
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
            self._keep({waiting.popleft(): Prediction(error=cause)})
            self._strikes[task] += 1
            if self._strikes[task] == PATIENCE:
                self._say(f"Giving up on {task}: {PATIENCE} examples in a row failed.")
                self._given_up[task] = cause

    def _without_given_up(self, waiting: deque[Question]) -> deque[Question]:
        for question in waiting:
            if cause := self._given_up.get(question.task):
                self._record(question, Prediction(error=f"not answered, because {cause}"))
        return deque(question for question in waiting if question.task not in self._given_up)

    def _keep(self, answered: Mapping[Question, Prediction]) -> None:
        if self._journal:
            places = {place: given for question, given in answered.items() for place in question.examples}
            self._journal.add(places, self.devices, self.seconds())
        for question, prediction in answered.items():
            self._record(question, prediction)

    def _record(self, question: Question, prediction: Prediction) -> None:
        self.predictions.update(dict.fromkeys(question.examples, prediction))
        self._on_progress(len(self.predictions))

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._notify(message)
