"""What the harness costs: with the images built."""

import sys
from pathlib import Path

import pytest

from decoybench import paths
from decoybench.harness.in_process import run_model
from decoybench.harness.run import run_splits
from decoybench.harness.runners import Limits, choose_runner
from decoybench.harness.submission import PROTOCOL_TASKS, load_submission
from decoybench.tasks.plan import plan
from reference.model import ReferenceModel

HERE = Path(__file__).parent


def ignore(*_):
    pass


def prepared(name, kind="docker"):
    runner = choose_runner(load_submission(name), kind, Limits(), print)
    runner.prepare()
    return runner


def size(splits):
    return sum(len(split.examples) for split in splits)


@pytest.mark.parametrize("kind", ["docker", "process"])
def test_asking_all_of_full(kind, full, rate):
    runner = prepared(HERE / "instant", kind)
    run = rate(lambda: run_splits(runner, full, ignore, print), size(full), "full")
    assert not any(p.error for split in run.predictions.values() for p in split.values())


@pytest.mark.parametrize("copies", [1, 10])
def test_a_whole_evaluation_of_full(copies, full, command_rate, tmp_path):
    prepared(HERE / "instant")
    command = [sys.executable, HERE / "enlarged.py", str(copies), tmp_path]
    command_rate(command, copies * size(full), "full")
    assert (tmp_path / "predictions.jsonl").read_bytes().count(b"\n") == copies * size(full)


def test_lite_through_make(command_rate, tmp_path):
    prepared("rationale_roberta")
    options = ["SUITE=lite", "RUNNER=docker", f"OUT={tmp_path}", "ARGS=--fresh"]
    command = ["make", "-C", HERE.parents[1], "evaluate", "SUBMISSION=rationale_roberta", *options]
    command_rate(command, size(plan(PROTOCOL_TASKS, "lite", (), (), print)[1]), "lite")
    assert (tmp_path / "result.json").exists()


def test_lite_by_the_loaded_model_alone(model_path, rate):
    folders = [paths.SUBMISSIONS / f"{name}_roberta" / "weights" for name in ("rationale", "baseline")]
    model = ReferenceModel(*folders, model_path=model_path)
    for task in PROTOCOL_TASKS:
        model.predict(task, [{"query": "Who?", "context": "Nobody."}])
    _, splits = plan(PROTOCOL_TASKS, "lite", (), (), print)
    run = rate(lambda: run_model(model, splits, ignore), size(splits), "lite", rounds=1)
    assert not any(p.error for split in run.predictions.values() for p in split.values())
