from functools import cache
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from decoybench.harness.submission import load_submission


@pytest.fixture(scope="session")
def model_path():
    """From the name of a checkpoint that the included submissions use to its folder."""
    commits = dict(model.split("@") for model in load_submission("baseline_roberta").models)
    files = ["*.json", "*.txt", "model.safetensors"]
    return cache(lambda name: Path(snapshot_download(name, revision=commits[name], allow_patterns=files)))
