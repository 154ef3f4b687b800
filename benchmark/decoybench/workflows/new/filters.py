"""Writing a new filter's folder: one function to fill in, or a checkpoint that scores sentences."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import tomlkit

from decoybench.errors import DecoybenchError
from decoybench.submissions.manifest import PLACEHOLDER
from decoybench.support.files import read_json
from decoybench.support.text import excerpt
from decoybench.workflows.new.checkpoints import Config, find_checkpoint, true_index
from decoybench.workflows.new.embeddings import embedding_options
from decoybench.workflows.new.imports import with_imports
from decoybench.workflows.new.scaffold import OPTIONAL_KEYS, TEMPLATES, chosen_tasks, write_folder

_THRESHOLD = "--threshold=0.5"


def write_filter(folder: Path, tasks: Sequence[str], model: str | None, true_label: str | None) -> None:
    """`model` is a folder, or a name on the hub with or without `@revision`."""
    command = ["python", "predict.py"]
    keys = {"format": 1, "description": PLACEHOLDER, "role": "filter", "tasks": chosen_tasks(tasks)}
    template = TEMPLATES / ("filter" if model is None else "scoring_filter")
    copies = {name: template / name for name in ("Dockerfile", "predict.py")}
    if model is None:
        write_folder(folder, tomlkit.dumps(keys | {"command": command}) + OPTIONAL_KEYS, copies)
        return
    checkpoint = find_checkpoint(model, partial(_use, true_label=true_label))
    keys["description"] = f"Keeps the sentences that {checkpoint.title} finds {checkpoint.kind} to the query"
    keys["command"] = [*command, *checkpoint.arguments, _THRESHOLD]
    if checkpoint.pinned:
        keys["models"] = [checkpoint.pinned]
    copies = with_imports(copies) | {f"checkpoint/{file.name}": file for file in checkpoint.files}
    write_folder(folder, tomlkit.dumps(keys), copies)


def _use(path: Path, name: str, true_label: str | None) -> tuple[str, list[str]]:
    config = read_json(path, Config)
    architecture, labels = " ".join(config.architectures or ()), config.labels()
    if "ForSequenceClassification" in architecture:
        only = len(labels) == 1 and true_label is None
        return "relevant", [] if only else [f"--true-label={true_index(labels, name, true_label)}"]
    if (options := embedding_options(path, name)) is None:
        raise DecoybenchError(
            f"{name} is a {excerpt(architecture) or 'model of no stated kind'}. A filter takes a "
            "cross-encoder (…ForSequenceClassification), or an embedding model with the modules.json of "
            "sentence-transformers."
        )
    if true_label is not None:
        raise DecoybenchError(f"{name} is an embedding model, so --true-label does not apply.")
    return "similar", options
