from typing import Any

from decoybench.sdk import serve


class Model:
    batch_size = 32
    device = "cpu"

    def predict(self, task: str, examples: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """One prediction for each example, in order. Put your model here.

        An example has "context" and "query", and in multirc a "candidate" answer to judge.
        A prediction may add "rationale", the [start, end] characters of the context that the model read,
        and "confidence", the probability of its answer.
        """
        if task == "multirc":
            return [{"answer": "True" if e["candidate"] in e["context"] else "False"} for e in examples]
        if task == "fever":
            return [{"answer": "REFUTES" if " not " in e["query"] else "SUPPORTS"} for e in examples]
        return [{"answer": " ".join(e["context"].split()[:3])} for e in examples]


if __name__ == "__main__":
    serve(Model())
