"""The shipped weights on their real checkpoints."""

import weakref

import pytest

from decoybench.scoring.difference import CONFIDENCE_STEP
from decoybench.support import paths
from decoybench.tasks.catalogue import load_task
from decoybench.tasks.splits import load_splits
from reference.model import ReferenceModel
from reference.weights import read_settings

pytestmark = pytest.mark.models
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
    examples = load_splits(load_task(task), "sample", [split])[0].examples[::7]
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


def test_a_released_record_opens_and_still_reads_every_window(baseline):
    assert "long_context" not in read_settings(BASELINE / "weights/fever.json")
    assert len(baseline._part("fever", "classifier").windows("Who?", FILLER)) == 2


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


def test_another_task_frees_the_last_one_s_reader_and_keeps_the_shared_extractor(defended):
    defended.predict("fever", inputs("fever", "clean")[:1])
    reader, extractor = (weakref.ref(defended._part("fever", role)) for role in ("classifier", "extractor"))
    defended.predict("squad", inputs("squad", "clean")[:1])
    assert reader() is None
    assert extractor() is defended._part("squad", "extractor")
