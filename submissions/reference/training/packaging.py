"""Making a submission of a folder whose weights hold all of its predictors."""

import json
from pathlib import Path

from decoybench import paths
from decoybench.files import read_text, write_atomically
from reference.weights import read_settings

_PATTERN = paths.SUBMISSIONS / "baseline_roberta"


def write_submission(folder: Path, description: str) -> None:
    parts = [read_settings(record) for record in sorted((folder / "weights").glob("*.json"))]
    attacked = any(part["attacked"] and part.get("appended") != 0 for part in parts)
    keys = {
        "format": 1,
        "description": description,
        "tasks": sorted({task for part in parts for task in part["tasks"]}),
        "command": ["python", "predict.py"],
        "trained_on": ["addsent"] if attacked else [],
        "models": sorted({part["model"] for part in parts}),
    }
    # JSON's strings and lists are TOML's too.
    manifest = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
    write_atomically(folder / "submission.toml", manifest)
    for name in ("Dockerfile", "predict.py"):
        write_atomically(folder / name, read_text(_PATTERN / name))
    # With its own copy of the models' code, the folder runs wherever it is.
    for file in (paths.SUBMISSIONS / "reference").glob("*.py"):
        write_atomically(folder / "reference" / file.name, read_text(file))
