import json

import pytest

FIELDS = "task split suite id document group context query candidate answers attack_spans evidence_spans"


@pytest.mark.parametrize(
    ("task", "split", "metric"),
    [("multirc", "attacked", "accuracy"), ("squad", "prepend-2", "f1"), ("squad_addsent", "addsent", "f1")],
)
def test_an_export_is_gold_on_which_its_own_answers_score_100(decoybench, tmp_path, task, split, metric):
    exported = decoybench("export", task, split, "--suite", "sample").stdout
    rows = [json.loads(line) for line in exported.splitlines()]
    assert {" ".join(row) for row in rows} == {FIELDS}
    assert {(row["task"], row["split"], row["suite"]) for row in rows} == {(task, split, "sample")}
    (tmp_path / "gold.jsonl").write_text(exported)
    (tmp_path / "answers.json").write_text(json.dumps({row["id"]: row["answers"][0] for row in rows}))
    assert (
        json.loads(decoybench("score", "--gold", "gold.jsonl", "answers.json", "--json").stdout)[metric]
        == 100
    )


def test_the_train_suite_is_attacked_by_the_generator(decoybench, real_data):
    done = decoybench("export", "squad", "append-3", "--suite", "train", "--limit", "10")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert {(row["suite"], len(row["attack_spans"])) for row in rows} == {("train", 3)}


def test_a_misspelt_split_gets_a_suggestion(decoybench):
    done = decoybench("export", "squad", "append1", "--suite", "sample")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean 'append-1'" in done.stderr
