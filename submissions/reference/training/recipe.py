"""The schema of a submission's recipe.toml."""

from typing import Literal, Self

from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator


class Stage(BaseModel, extra="forbid", frozen=True):
    """One run of the optimiser, over rows that the part's earlier stages have not used."""

    examples: PositiveInt
    """For each task."""
    rate: PositiveFloat
    batch: PositiveInt = 16
    other_sentences: NonNegativeInt | None = None
    """Cut each context to its evidence, its distractors and up to this many other sentences."""
    coarse: bool = False
    """Allow 8-bit products, where they are the fastest that the CPU has."""


class PartRecipe(BaseModel, extra="forbid", frozen=True):
    role: Literal["classifier", "span_reader", "extractor"]
    tasks: list[Literal["multirc", "fever", "squad"]] = Field(min_length=1)
    model: str = Field(pattern=r"^[^@]+@[0-9a-f]{40}$")
    layers: PositiveInt | None = None
    """How many of the checkpoint's layers an extractor keeps."""
    rank: PositiveInt = 8
    modules: list[str] = Field(default=["query", "value"], min_length=1)
    attacked: float = Field(default=0.0, ge=0, le=1)
    """The share of examples that are attacked."""
    balanced: bool = False
    """Draw both labels equally often."""
    stages: list[Stage] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if (self.role == "extractor") != (self.layers is not None):
            raise ValueError("an extractor needs `layers`, and no other role takes it")
        squad_wanted = self.role == "span_reader"
        if self.role != "extractor" and any((task == "squad") != squad_wanted for task in self.tasks):
            raise ValueError("a span_reader answers squad, and a classifier multirc or fever")
        return self


class Recipe(BaseModel, extra="forbid", frozen=True):
    format: Literal[1] = 1
    seed: NonNegativeInt = 0
    parts: dict[str, PartRecipe] = Field(min_length=1)
