"""From a recipe file to weights, each with a record of how it was made."""

import hashlib
import json
import random
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save

from decoybench import machine, paths
from decoybench.errors import unknown
from decoybench.files import read_text, read_toml, write_atomically
from decoybench.tasks.originals import read_originals, source_file
from reference import weights
from reference.training import data, fit, objectives
from reference.training.recipe import PartRecipe, Recipe

Notify = Callable[[str], None]


def train(recipe_file: Path, out: Path, only: Sequence[str], resume: bool, notify: Notify) -> None:
    """Train the parts named in `only`, or all, into the folder `out`."""
    recipe = read_toml(recipe_file, Recipe)
    for name in only:
        if name not in recipe.parts:
            raise unknown("part", name, recipe.parts)
    for name in only or recipe.parts:
        train_part(recipe.parts[name], recipe.seed, out / f"{name}.json", resume, notify)
        notify(f"Wrote {out / name}.safetensors and its record.")


def train_part(recipe: PartRecipe, seed: int, record_file: Path, resume: bool, notify: Notify) -> None:
    """Finished stages are kept in the cache, for a stopped or lengthened recipe to `resume` from."""
    settings = recipe.model_dump(exclude={"stages"}, exclude_none=True)
    originals = {task: read_originals(task, "train") for task in recipe.tasks}
    streams = {task: data.endless(task, rows, recipe.balanced, seed) for task, rows in originals.items()}
    torch.manual_seed(seed)
    name, _, commit = recipe.model.partition("@")
    checkpoint = snapshot_download(
        name, revision=commit, allow_patterns=["*.json", "*.txt", "model.safetensors"]
    )
    part = weights.untrained(settings, Path(checkpoint))
    adapter = fit.add_adapter(part, recipe)

    history = hashlib.sha256(json.dumps([settings, seed]).encode())
    stages = []
    for number, stage in enumerate(recipe.stages, 1):
        title = f"{record_file.stem}, stage {number} of {len(recipe.stages)}"
        notify(f"{title}: preparing examples.")
        rng = random.Random(f"{seed}:{number}")
        examples = [
            example if stage.other_sentences is None else data.crop(example, stage.other_sentences, rng)
            for task, stream in streams.items()
            for example in data.draw(task, stream, stage.examples, recipe.attacked, rng)
        ]
        history.update(repr((stage, examples)).encode())
        kept = paths.cache_dir() / "training" / f"{history.hexdigest()}.json"
        if resume and kept.is_file():
            notify(f"{title}: already trained on these examples; taken from {kept.parent}.")
            part.load_state_dict(load_file(kept.with_suffix(".safetensors")), strict=False)
        else:
            lessons = [lesson for example in examples for lesson in objectives.lessons(part, example)]
            started, cpu_started = time.monotonic(), time.process_time()
            final_loss = fit.fit(part, lessons, stage, rng)
            report = stage.model_dump(exclude_none=True) | {
                "tokens": sum(len(lesson.window.ids) for lesson in lessons),
                "precision": fit.precision_for(stage),
                "final_loss": round(final_loss, 4),
                "seconds": round(time.monotonic() - started),
                "cpu_seconds": round(time.process_time() - cpu_started),
                "threads": torch.get_num_threads(),
                "hardware": torch.cuda.get_device_name() if torch.cuda.is_available() else machine.hardware(),
                "date": datetime.now(UTC).date().isoformat(),
            }
            _write(kept, report, adapter, torch.float32)
        stages.append(json.loads(read_text(kept)))

    record = {
        "format": weights.FORMAT,
        "settings": settings,
        "seed": seed,
        "data": {task: _describe(source_file(task, "train"), len(rows)) for task, rows in originals.items()},
        "stages": stages,
        "versions": machine.versions("torch", "transformers", "peft", "lightning"),
    }
    _write(record_file, record, adapter, torch.float16)


def _write(path: Path, record: object, adapter: dict[str, torch.nn.Parameter], dtype: torch.dtype) -> None:
    tensors = {name: value.detach().to("cpu", dtype) for name, value in adapter.items()}
    write_atomically(path.with_suffix(".safetensors"), save(tensors))
    write_atomically(path, json.dumps(record, indent=2) + "\n")


def _describe(path: Path, rows: int) -> dict[str, Any]:
    content = path.read_bytes()
    return {
        "file": path.name,
        "bytes": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
        "rows": rows,
    }
