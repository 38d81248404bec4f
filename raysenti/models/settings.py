"""How something is trained: the settings that the loop reads."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeFloat, PositiveInt

from raysenti.errors import UserError, unknown, validated

FEWEST_STEPS_AN_EPOCH = 32
SMALLEST_DEFAULT_BATCH = 4
MOST_DEFAULT_EPOCHS = 10

Share = Annotated[float, Field(ge=0, lt=1)]
Patience = Annotated[PositiveInt | None, BeforeValidator(lambda value: None if value == "none" else value)]


class Settings(BaseModel):
    """The defaults of a subclass's fields are its default recipe, and `paper` is what its paper changes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    paper: ClassVar[dict[str, Any] | None] = None
    sized: ClassVar[frozenset[str]] = frozenset({"batch_size"})
    """The settings whose defaults come from `defaults_for`."""
    steps_to_learn: ClassVar = 0
    warmup: ClassVar = 0.02
    is_heavy: ClassVar[bool] = True
    """Whether more workers, or a GPU, make it faster."""
    cheaper: ClassVar = "--model ngram, which takes seconds"

    lr: float = Field(gt=0)
    batch_size: PositiveInt | Literal["auto"]
    """Rows a step, over all workers together."""
    epochs: PositiveInt
    schedule: Literal["linear", "constant"] = "linear"
    patience: Patience = 3
    """Stop after this many epochs without a better dev loss, and keep the best. None keeps the last."""
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: NonNegativeFloat = 0.0
    """The largest gradient norm, or 0 for no limit."""
    cuda_graphs: bool = False
    """On a single GPU, record a step once for each shape of batch, and replay it."""

    @classmethod
    def from_recipe(cls, recipe: str, settings: dict[str, Any]) -> Self:
        if recipe not in ("default", "paper"):
            raise unknown("recipe", recipe, ["default", "paper"])
        if recipe == "default":
            return validated(cls, settings)
        if cls.paper is None:
            raise UserError("This model comes from neither paper, so it has no paper recipe. Drop --recipe.")
        return validated(cls, cls.paper | settings)

    def requested(self) -> dict[str, Any]:
        """The settings. A default that `sized_for` may change is not the same as that number, asked for."""
        return self.model_dump() | dict.fromkeys(self.sized - self.model_fields_set, "default")

    def sized_for(self, rows: int, budget: float | None = None) -> Self:
        defaults = self.defaults_for(rows)
        return self.model_copy(update={name: defaults[name] for name in self.sized - self.model_fields_set})

    def defaults_for(self, rows: int) -> dict[str, Any]:
        """A small corpus gets smaller batches and more epochs, or it would leave too few steps to learn in."""
        usual = type(self).model_fields["batch_size"].default
        batch_size = min(usual, max(SMALLEST_DEFAULT_BATCH, rows // FEWEST_STEPS_AN_EPOCH))
        enough = math.ceil(self.steps_to_learn * batch_size / rows)
        return {"batch_size": batch_size, "epochs": max(self.epochs, min(MOST_DEFAULT_EPOCHS, enough))}

    def gains_from_workers(self, rows: int, gpus: int, has_spare_cpus: bool) -> bool:
        """Whether more workers save more time than Ray takes to start."""
        return self.is_heavy and rows * self.epochs > (3_000_000 if gpus else 300_000)
