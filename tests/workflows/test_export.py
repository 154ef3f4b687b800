import json
import random
import shutil

import pytest

from decoybench.errors import DecoybenchError
from decoybench.scoring.scores import score_split
from decoybench.support import paths
from decoybench.tasks.catalogue import load_task, shipped_tasks
from decoybench.tasks.examples import Prediction
from decoybench.tasks.splits import load_splits
from decoybench.workflows.export import export_rows
from decoybench.workflows.score import score_files

FIELDS = (
    "task split suite id document group context query candidate answers attack_spans evidence_spans "
    "benign_spans"
)


def figures(score):
    return score.n, {name: (metric.value, metric.interval) for name, metric in score.metrics.items()}


def assert_scores_as_evaluated(folder, given, name, suite):
    task, draw = load_task(given), random.Random(0)
    (split,) = load_splits(task, suite, [name])
    predictions = {
        e.id: Prediction(
            draw.choice(task.labels or (e.answers[0], e.context[:20])), ((0, draw.randrange(len(e.context))),)
        )
        for e in split.examples
    }
    said = {key: {"answer": p.answer, "rationale": p.rationale} for key, p in predictions.items()}
    (folder / "gold.json").write_text(json.dumps(export_rows(given, name, suite, None, print)))
    (folder / "said.json").write_text(json.dumps(said))
    scored = score_files(folder / "gold.json", folder / "said.json")
    assert figures(scored.score) == figures(score_split(split, predictions, rationales=True))


@pytest.mark.parametrize(
    ("task", "split"),
    [
        (task.name, split)
        for task in shipped_tasks()
        if "sample" in task.suites
        for split in task.within("sample").splits
    ],
)
def test_every_export_scores_as_its_split_is_evaluated(tmp_path, task, split):
    assert_scores_as_evaluated(tmp_path, task, split, "sample")


@pytest.mark.parametrize(
    ("task", "split", "suite"),
    [("hotpot_plausible", "attacked", "full"), ("squad_addsent", "addsent", "lite")],
)
def test_exports_of_real_data_score_as_they_are_evaluated(real_data, tmp_path, task, split, suite):
    assert_scores_as_evaluated(tmp_path, task, split, suite)


def test_the_export_of_a_task_in_a_folder_leads_back_to_it(tmp_path):
    folder = shutil.copytree(paths.TASKS / "fever", tmp_path / "mine")
    definition = folder / "task.toml"
    definition.write_text(definition.read_text().replace('name = "fever"', 'name = "mine"', 1))
    assert_scores_as_evaluated(tmp_path, str(folder), "benign", "sample")


def test_the_command_prints_a_row_on_each_line(decoybench):
    printed = decoybench("export", "squad", "prepend_2", "--suite", "sample").stdout
    rows = [json.loads(line) for line in printed.splitlines()]
    assert {" ".join(row) for row in rows} == {FIELDS}
    assert {(row["task"], row["split"], row["suite"]) for row in rows} == {("squad", "prepend-2", "sample")}


def test_without_the_data_an_export_stops_rather_than_change_suite(no_data):
    with pytest.raises(DecoybenchError, match="--suite sample"):
        export_rows("fever", "clean", None, None, print)


@pytest.mark.models
def test_the_train_suite_is_attacked_by_the_generator(real_data):
    rows = export_rows("squad", "append-3", "train", 10, print)
    assert {(row["suite"], len(row["attack_spans"])) for row in rows} == {("train", 3)}


def test_a_misspelt_split_gets_a_suggestion():
    with pytest.raises(DecoybenchError, match="Did you mean 'append-1'"):
        export_rows("squad", "append1", "sample", None, print)


@pytest.mark.parametrize(
    ("split", "suite", "message"),
    [
        ("twins", "train", r"Did you mean 'twin'\? Choose from: clean, attacked, written, twin\.$"),
        ("written", None, "in these suites alone: sample, pairs, pairs-dev"),
        ("all", "sample", "There is no split 'all'"),
    ],
)
def test_a_split_that_the_suite_lacks_points_to_what_there_is(split, suite, message):
    with pytest.raises(DecoybenchError, match=message):
        export_rows("fever", split, suite, None, print)
