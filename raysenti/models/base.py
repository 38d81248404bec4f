"""What a model provides: its typed settings, a tokenizer and a network."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeFloat, PositiveInt

from raysenti.errors import UserError, unknown, validated
from raysenti.mapping import Mapper
from raysenti.text.ragged import Ragged
from raysenti.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from raysenti.models.network import Network

FEWEST_STEPS_AN_EPOCH = 32
SMALLEST_DEFAULT_BATCH = 4

Weights = dict[str, np.ndarray]
Scorer = Callable[[Ragged], np.ndarray]
"""From token ids to logits."""
Share = Annotated[float, Field(ge=0, lt=1)]
Patience = Annotated[PositiveInt | None, BeforeValidator(lambda value: None if value == "none" else value)]


class Model(BaseModel):
    """The defaults of a subclass's fields are its default recipe, and `paper` is what its paper changes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    paper: ClassVar[dict[str, Any] | None] = None
    space: ClassVar[dict[str, str]]
    """What a sweep searches, as `--space` would give it."""
    paper_space: ClassVar[dict[str, str]] = {}
    shapes_tokens: ClassVar[frozenset[str]]
    """The settings that the tokenizer depends on."""
    sized: ClassVar[frozenset[str]] = frozenset({"batch_size"})
    is_heavy: ClassVar[bool] = True
    """Whether more workers, or a GPU, make it faster."""

    lr: float = Field(gt=0)
    batch_size: PositiveInt | Literal["auto"]
    """Rows a step, over all workers together."""
    epochs: PositiveInt
    schedule: Literal["linear", "constant"] = "linear"
    patience: Patience = 3
    """Stop after this many epochs without a better dev loss, and keep the best. None keeps the last."""
    weight_decay: NonNegativeFloat = 0.0
    balance: Share = 0.0
    """Weigh each class by its size to this negative power: 0 not at all, near 1 to make classes equal."""
    summary: bool = False
    """Read each review's summary ahead of its text."""
    clip_norm: NonNegativeFloat = 0.0
    """The largest gradient norm, or 0 for no limit."""

    @classmethod
    def from_recipe(cls, recipe: str, settings: dict[str, Any]) -> Self:
        if recipe not in ("default", "paper"):
            raise unknown("recipe", recipe, ["default", "paper"])
        if recipe == "default":
            return validated(cls, settings)
        if cls.paper is None:
            raise UserError("This model comes from neither paper, so it has no paper recipe. Drop --recipe.")
        return validated(cls, cls.paper | settings)

    @property
    def tokenisation(self) -> str:
        """Equal for two models of a family that turn text into the same ids."""
        return self.model_dump_json(include=set(self.shapes_tokens))

    def requested(self) -> dict[str, Any]:
        """The settings. A default that `sized_for` may change is not the same as that number, asked for."""
        return self.model_dump() | dict.fromkeys(self.sized - self.model_fields_set, "default")

    def sized_for(self, rows: int) -> Self:
        """On a small corpus the default batch would leave too few steps to learn in."""
        if "batch_size" in self.model_fields_set:
            return self
        return self.model_copy(update={"batch_size": self.default_batch_size(rows)})

    def default_batch_size(self, rows: int) -> int:
        usual = type(self).model_fields["batch_size"].default
        return min(usual, max(SMALLEST_DEFAULT_BATCH, rows // FEWEST_STEPS_AN_EPOCH))

    def input_of(self, reviews: pa.Table) -> pa.Table:
        """What the model reads, as the one column `text`."""
        if not self.summary:
            return reviews.select(["text"])
        line_end = pa.scalar("\n", pa.large_string())
        return pa.table({"text": pc.binary_join_element_wise(reviews["summary"], reviews["text"], line_end)})

    @abstractmethod
    def fit_tokenizer(self, batches: Iterable[pa.Table], mapper: Mapper) -> Tokenizer:
        """`batches` hold the `text` of the training rows."""

    @abstractmethod
    def load_tokenizer(self, folder: Path) -> Tokenizer: ...

    @abstractmethod
    def network(self, ids: int, classes: int) -> "Network":
        """An untrained network for a tokenizer with this many ids."""

    def array_scorer(self, weights: Weights) -> Scorer | None:
        """A way to score without torch, for a model that has one."""
        return None
