"""Writing a new submission's folder."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from decoybench.errors import DecoybenchError, unknown
from decoybench.submissions.manifest import MANIFEST, PLACEHOLDER
from decoybench.support import paths
from decoybench.tasks.catalogue import protocol_tasks
from decoybench.workflows.new.checkpoints import Checkpoint
from decoybench.workflows.new.imports import with_imports

TEMPLATES = paths.SUBMISSIONS / "templates"
OPTIONAL_KEYS = """\
# include = ["../shared"]           # code or weights outside this folder
# models = ["owner/name@commit"]    # Hugging Face models; find them with decoybench.sdk.model_path
# trained_on = ["addsent"]          # attack families seen in training
"""


def folder_for(name: str) -> Path:
    """A bare name goes under submissions/ at the top of a checkout; anything else is a path."""
    path = Path(name).expanduser()
    if not re.fullmatch(r"\w[\w.-]{0,63}", path.name, re.ASCII):
        raise DecoybenchError(
            f"{path.name!r} will not do as a name. Use up to 64 letters, digits, _, - and ."
        )
    folder = Path("submissions", name) if name == path.name and Path.cwd() == paths.checkout() else path
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DecoybenchError(f"{folder} already exists, and is left alone. Choose another name.")
    return folder


def chosen_tasks(tasks: Sequence[str], kind: str | None = None) -> list[str]:
    """Those that the user named, or else all of that kind."""
    possible = [name for name, task in protocol_tasks().items() if kind in (None, task.kind)]
    for task in tasks:
        if task.lower() not in possible:
            raise unknown("task for this model", task, possible)
    return [task for task in possible if not tasks or task in map(str.lower, tasks)]


def write_submission(folder: Path, tasks: Sequence[str], checkpoint: Checkpoint | None) -> None:
    keys = {
        "format": 1,
        "description": f"{checkpoint.title}, with no defence" if checkpoint else PLACEHOLDER,
        "tasks": chosen_tasks(tasks, checkpoint.kind if checkpoint else None),
        "command": ["python", "predict.py", *(checkpoint.arguments if checkpoint else ())],
    }
    if checkpoint and checkpoint.pinned:
        keys["models"] = [checkpoint.pinned]
    template = TEMPLATES / ("checkpoint" if checkpoint else "plain")
    copies = {name: template / name for name in ("Dockerfile", "predict.py")}
    if checkpoint:
        copies = with_imports(copies) | {f"checkpoint/{file.name}": file for file in checkpoint.files}
    write_folder(folder, tomlkit.dumps(keys) + ("" if checkpoint else OPTIONAL_KEYS), copies)


def write_folder(folder: Path, manifest: str, copies: Mapping[str, Path]) -> None:
    """All or nothing. `copies` are by their paths from the folder."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            for name, file in copies.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, draft / name)
            (draft / MANIFEST).write_text(manifest, "utf-8")
            draft.rename(folder)
    except OSError as error:
        raise DecoybenchError(f"Cannot write {folder}: {error.strerror}.") from error
