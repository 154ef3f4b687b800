"""The folder of a submission that prompts an encoder-decoder or causal checkpoint."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from decoybench.submissions.llm.prompt_files import SHIPPED
from decoybench.workflows.new.checkpoints import Checkpoint
from decoybench.workflows.new.imports import with_imports
from decoybench.workflows.new.scaffold import TEMPLATES, chosen_tasks, write_folder

_OPTIONAL_KEYS = '# trained_on_data = ["squad"]    # the data sets that its card says it was trained on\n'


def write_language_model(folder: Path, tasks: Sequence[str], checkpoint: Checkpoint) -> None:
    keys = {
        "format": 1,
        "description": f"The language model {checkpoint.title}",
        "tasks": chosen_tasks(tasks),
        "command": ["python", "-m", "prompted", *checkpoint.arguments],
        "prompts": SHIPPED.name,
        **({"models": [checkpoint.pinned]} if checkpoint.pinned else {}),
    }
    copies = {
        "Dockerfile": TEMPLATES / "checkpoint" / "Dockerfile",
        SHIPPED.name: SHIPPED,
        **{f"prompted/{file.name}": file for file in SHIPPED.parent.glob("*.py")},
    }
    copies = with_imports(copies) | {f"checkpoint/{file.name}": file for file in checkpoint.files}
    write_folder(folder, tomlkit.dumps(keys) + _OPTIONAL_KEYS, copies)
