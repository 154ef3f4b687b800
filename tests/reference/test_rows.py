"""Every trained row of the `lite` board against its submission as it is today, with no container."""

import json
import runpy
from functools import cache

import pytest

from decoybench import sdk
from decoybench.harness.filtering.filtered import Filtered
from decoybench.harness.runners.in_process import InProcess
from decoybench.harness.scheduling.run import run_splits
from decoybench.results.stored import load_run
from decoybench.submissions.included import pinned
from decoybench.submissions.manifest import load_submission
from decoybench.support import paths
from decoybench.tasks.splits import load_splits
from decoybench.workflows.verify.agreement import TOLERANCE, compare
from decoybench.workflows.verify.rerun import changes, draw_part

pytestmark = pytest.mark.models
BUILDER = cache(load_splits)
NAMES = [
    name
    for name in pinned()
    if name not in ("lexical", "strong_reader")  # which is too slow for the tests
    and (paths.RESULTS / "lite" / name).is_dir()
    and (paths.SUBMISSIONS / name / "predict.py").is_file()
]


@pytest.mark.parametrize("name", NAMES)
def test_the_shipped_weights_give_the_published_answers(name, real_data, model_path, monkeypatch):
    submission, row = load_submission(name), load_run(paths.RESULTS / "lite" / name, BUILDER)
    assert changes(row, submission) == []
    assert (row.result.failed, row.result.run["isolated"]) == (0, True)

    served = []
    monkeypatch.setattr(sdk, "serve", served.append)
    folders = {listed.partition("@")[0] for listed in submission.models}
    monkeypatch.setenv("DECOYBENCH_MODELS", json.dumps({model: str(model_path(model)) for model in folders}))
    for stage in submission.stages or [submission]:
        runpy.run_path(stage.folder / "predict.py", run_name="__main__")
    stages = [InProcess(model, print) for model in served]
    splits = draw_part([split for split in row.splits if split.name in ("attacked", "prepend-1")], 4, seed=0)
    run = run_splits(Filtered(*stages) if submission.stages else stages[0], splits)
    for agreement in compare(splits, row.predictions, run.predictions, TOLERANCE):
        assert agreement.holds, agreement.differences
