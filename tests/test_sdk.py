import json
import subprocess
import sys
import textwrap

import pytest

from decoybench import sdk


def serve(body, queries, before=""):
    """Serves a model whose `predict` has this body; returns the greeting, the predictions and the log."""
    program = f"""
from decoybench.sdk import serve
{before}
class Model:
    def predict(self, task, examples):
{textwrap.indent(textwrap.dedent(body), " " * 8)}
model = Model()
vars(model).update(globals().get("attributes", {{}}))
serve(model)
"""
    examples = [{"id": f"id{n}", "context": "Zoë sang.", "query": query} for n, query in enumerate(queries)]
    request = json.dumps({"task": "squad", "examples": examples}, ensure_ascii=False) + "\r\n\n"
    done = subprocess.run(
        [sys.executable, "-E", "-c", program], input=request.encode(), capture_output=True, check=True
    )
    greeting, reply = map(json.loads, done.stdout.splitlines())
    return greeting, reply["predictions"], done.stderr.decode()


def test_ids_are_filled_in_and_the_greeting_is_bare():
    greeting, predictions, _ = serve("return [{'answer': task + e['query']} for e in examples]", "é🙂")
    assert greeting == {"protocol": 1}
    assert predictions == [{"id": "id0", "answer": "squadé"}, {"id": "id1", "answer": "squad🙂"}]


def test_numpy_values_and_the_models_attributes_are_sent_plain():
    before = "import numpy as np; attributes = {'batch_size': np.int64(4), 'device': 'cuda:0'}"
    body = "return [{'answer': 'a', 'rationale': np.array([[0, 3]]), 'confidence': np.float32(0.5)}]"
    greeting, predictions, _ = serve(body, "a", before)
    assert greeting == {"protocol": 1, "batch_size": 4, "device": "cuda:0"}
    assert predictions == [{"id": "id0", "answer": "a", "rationale": [[0, 3]], "confidence": 0.5}]


def test_stray_output_goes_to_the_log():
    body = """
        print("from python"); ctypes.CDLL(None).puts(b"from c"); os.system("echo from a child")
        return [{"answer": "a"}]
    """
    _, predictions, log = serve(body, "a", before="import ctypes, os; print('from loading')")
    assert predictions == [{"id": "id0", "answer": "a"}]
    assert all(f"from {source}" in log for source in ("python", "c", "a child", "loading"))


def test_a_batch_that_raises_costs_only_the_example_at_fault():
    _, predictions, log = serve("return [{'answer': str(6 // int(e.pop('query')))} for e in examples]", "203")
    assert [prediction.get("answer") for prediction in predictions] == ["3", None, "2"]
    assert predictions[1]["error"].startswith("ZeroDivisionError")
    assert "Traceback" in log


@pytest.mark.parametrize(
    ("result", "cause"),
    [("[]", "0 predictions for 1"), ("['a']", "not a str"), ("[{'answer': {1}}]", "cannot hold a set")],
)
def test_a_result_of_the_wrong_shape_is_an_error_with_the_cause(result, cause):
    assert cause in serve(f"return {result}", "a")[1][0]["error"]


def test_the_path_of_an_unlisted_model_says_where_to_list_it(monkeypatch):
    monkeypatch.setenv("DECOYBENCH_MODELS", '{"a/b": "/models/b"}')
    assert str(sdk.model_path("a/b")) == "/models/b"
    with pytest.raises(LookupError, match=r"it provided: a/b.*submission\.toml"):
        sdk.model_path("a/c")
