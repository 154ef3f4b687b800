"""The shipped weights on their real checkpoints."""

import json
import tomllib

import pytest

from decoybench import paths
from decoybench.tasks.splits import load_splits
from decoybench.verification.agreement import CONFIDENCE_STEP
from reference.model import ReferenceModel
from reference.training.recipe import Recipe

BASELINE, RATIONALE = (paths.SUBMISSIONS / f"{name}_roberta" for name in ("baseline", "rationale"))
ATTACKED = [("multirc", "attacked"), ("fever", "attacked"), ("squad", "prepend-2")]
FILLER = "The weather stayed mild and the roads were dry all week. " * 50


@pytest.fixture(scope="module")
def baseline(model_path):
    return ReferenceModel(BASELINE / "weights", model_path=model_path)


@pytest.fixture(scope="module")
def defended(model_path):
    return ReferenceModel(RATIONALE / "weights", BASELINE / "weights", model_path=model_path)


def inputs(task, split):
    examples = load_splits(task, "sample", [split])[0].examples[::7]
    return [{"query": e.query, "candidate": e.candidate, "context": e.context} for e in examples]


def test_an_answer_beyond_the_first_window_is_found(baseline):
    context = FILLER + "The lighthouse of Skerrow was built by Zoë Marlin in 1871."
    (answer,) = baseline.predict(
        "squad", [{"query": "Who built the lighthouse of Skerrow?", "context": context}]
    )
    assert answer["answer"] == "Zoë Marlin"


def test_evidence_beyond_the_first_window_is_found(baseline):
    start = "Skerrow is a desert in Peru . " * 70
    contexts = (start, start + "Skerrow is also an island in Scotland . " * 20)
    claims = [{"query": "Skerrow is an island in Scotland.", "context": context} for context in contexts]
    assert [p["answer"] for p in baseline.predict("fever", claims)] == ["REFUTES", "SUPPORTS"]


@pytest.mark.parametrize(("task", "split"), ATTACKED)
def test_the_predictor_sees_only_what_the_rationale_reports(baseline, defended, task, split):
    examples = inputs(task, split)
    predictions = defended.predict(task, examples)
    reported = [
        example | {"context": " ".join(example["context"][a:b] for a, b in prediction.pop("rationale"))}
        for example, prediction in zip(examples, predictions, strict=True)
    ]
    assert reported != examples
    assert baseline.predict(task, reported) == predictions


@pytest.mark.parametrize(("task", "split"), ATTACKED)
def test_answers_do_not_depend_on_the_batch_or_its_order(defended, task, split):
    examples = inputs(task, split)
    together = defended.predict(task, examples[::-1])[::-1]
    for example, expected in zip(examples, together, strict=True):
        (alone,) = defended.predict(task, [example])
        assert alone == expected | {"confidence": pytest.approx(expected["confidence"], abs=CONFIDENCE_STEP)}


@pytest.mark.parametrize("task", ["multirc", "fever", "squad"])
def test_an_empty_context_is_answered(defended, task):
    (prediction,) = defended.predict(task, [{"query": "Who?", "context": ""}])
    assert prediction["rationale"] == []
    assert isinstance(prediction["answer"], str)


@pytest.mark.parametrize("folder", [BASELINE, RATIONALE], ids=lambda folder: folder.name)
def test_the_shipped_weights_record_the_shipped_recipe(folder):
    recipe = Recipe.model_validate(tomllib.loads((folder / "recipe.toml").read_text()))
    assert {path.stem for path in (folder / "weights").iterdir()} == recipe.parts.keys()
    for name, part in recipe.parts.items():
        record = json.loads((folder / "weights" / f"{name}.json").read_text())
        assert record["seed"] == recipe.seed
        assert record["settings"] == part.model_dump(exclude={"stages"}, exclude_none=True)
        for stage, report in zip(part.stages, record["stages"], strict=True):
            assert stage.model_dump(exclude_none=True).items() <= report.items()
