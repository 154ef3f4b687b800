"""Running one stage of training, with Lightning."""

import logging
import random
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Literal

import lightning
import torch
from peft import LoraConfig, inject_adapter_in_model
from transformers import get_linear_schedule_with_warmup

from reference.part import LORA_SCALE, Part
from reference.precision import has_bf16
from reference.training.int8 import frozen_in_int8
from reference.training.objectives import Lesson, loss
from reference.training.recipe import PartRecipe, Stage
from reference.windows import by_length

Precision = Literal["bf16", "int8", "fp32"]


def add_adapter(part: Part, recipe: PartRecipe) -> dict[str, torch.nn.Parameter]:
    """Freeze the checkpoint, put LoRA into it, and return what is left to train."""
    config = LoraConfig(
        r=recipe.rank, lora_alpha=int(LORA_SCALE * recipe.rank), target_modules=recipe.modules
    )
    inject_adapter_in_model(config, part.network)
    for name, parameter in part.named_parameters():
        parameter.requires_grad_(".lora_" in name or name.startswith(part.trained_whole))
    return {name: parameter for name, parameter in part.named_parameters() if parameter.requires_grad}


def precision_for(stage: Stage) -> Precision:
    """The fastest that the stage allows. Without AMX, 8-bit products are twice as fast as bf16."""
    cpu = {} if torch.cuda.is_available() else torch.cpu.get_capabilities()
    if stage.coarse and cpu.get("avx512_vnni") and not cpu.get("amx_bf16"):
        return "int8"
    return "bf16" if has_bf16() else "fp32"


class _Module(lightning.LightningModule):
    def __init__(self, part: Part, rate: float, steps: int) -> None:
        super().__init__()
        self.part, self.rate, self.steps = part, rate, steps
        self.losses: list[float] = []
        self.automatic_optimization = False

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def training_step(self, batch: Sequence[Lesson]) -> None:
        optimiser: Any = self.optimizers()
        schedule: Any = self.lr_schedulers()
        optimiser.zero_grad()
        total = 0.0
        # A step's lessons are random, and go through in pieces of like length, to save padding.
        tokens = 8192 if self.device.type == "cuda" else 512
        for piece in by_length([lesson.window for lesson in batch], tokens):
            share = loss(self.part, [batch[index] for index in piece]) / len(batch)
            self.manual_backward(share)
            total += share.item()
        self.clip_gradients(optimiser, gradient_clip_val=1.0)
        optimiser.step()
        schedule.step()
        self.losses.append(total)
        self.log("loss", self.recent_loss(), prog_bar=True, batch_size=1)

    def recent_loss(self) -> float:
        return sum(self.losses[-50:]) / len(self.losses[-50:])

    def configure_optimizers(self) -> Any:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(trained, lr=self.rate, betas=(0.9, 0.99))
        return [optimiser], [get_linear_schedule_with_warmup(optimiser, self.steps // 20, self.steps)]


def fit(part: Part, lessons: Sequence[Lesson], stage: Stage, rng: random.Random) -> float:
    """One pass over the lessons, with no dropout. Returns the mean loss of the last 50 steps."""
    order = rng.sample(lessons, len(lessons))
    batches = [order[start : start + stage.batch] for start in range(0, len(order), stage.batch)]
    module = _Module(part, stage.rate, len(batches))
    precision = precision_for(stage)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    trainer = lightning.Trainer(
        accelerator="cuda" if torch.cuda.is_available() else "cpu",
        devices=1,
        precision="bf16-mixed" if precision == "bf16" else "32-true",
        max_epochs=1,
        limit_train_batches=len(batches),
        callbacks=[lightning.pytorch.callbacks.TQDMProgressBar()],
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
    )
    coarse = frozen_in_int8(part.network.base_model.encoder) if precision == "int8" else nullcontext()
    with coarse, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*in eval mode at the start of training")
        trainer.fit(module, iter(batches))
    return module.recent_loss()
