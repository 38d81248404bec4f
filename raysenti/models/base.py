"""What a model provides: its typed settings, a tokenizer and a network."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.mapping import Mapper
from raysenti.models.settings import Settings, Share
from raysenti.text.ragged import Ragged
from raysenti.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from raysenti.models.network import Network

Weights = dict[str, np.ndarray]
Scorer = Callable[[Ragged], np.ndarray]
"""From token ids to logits."""


def input_of(reviews: pa.Table, summary: bool) -> pa.Table:
    """What is read of them, as the one column `text`."""
    if not summary:
        return reviews.select(["text"])
    line_end = pa.scalar("\n", pa.large_string())
    return pa.table({"text": pc.binary_join_element_wise(reviews["summary"], reviews["text"], line_end)})


class Model(Settings):
    space: ClassVar[dict[str, str]]
    """What a sweep searches, as `--space` would give it."""
    paper_space: ClassVar[dict[str, str]] = {}
    shapes_tokens: ClassVar[frozenset[str]]
    """The settings that the tokenizer depends on."""
    shapes_dev: ClassVar[frozenset[str]] = frozenset()
    """The settings that decide which dev rows are scored in training."""
    breadth: ClassVar = 96
    """How many changed copies of a review are scored at each step of explaining it."""

    balance: Share = 0.0
    """Weigh each class by its size to this negative power: 0 not at all, near 1 to make classes equal."""
    summary: bool = False
    """Read each review's summary ahead of its text."""

    @property
    def tokenisation(self) -> str:
        """Equal for two models of a family that turn text into the same ids."""
        return self.model_dump_json(include=set(self.shapes_tokens))

    @property
    def attends(self) -> bool:
        """Whether its network has `attention`."""
        return False

    def input_of(self, reviews: pa.Table) -> pa.Table:
        return input_of(reviews, self.summary)

    def require_trainable(self, memory: float) -> None:
        """Raise before any work is done, if a worker with this many bytes could not train it."""

    def seconds_to_finish(self) -> float:
        """What a budget must leave for the work after the last score."""
        return 1.0

    @abstractmethod
    def fit_tokenizer(self, batches: Iterable[pa.Table], mapper: Mapper) -> Tokenizer:
        """`batches` hold the `text` of the training rows."""

    @abstractmethod
    def load_tokenizer(self, folder: Path) -> Tokenizer: ...

    def pretrained(self) -> Weights:
        """What the network starts from. It is fetched once, and handed to the workers."""
        return {}

    @abstractmethod
    def network(self, tokenizer: Any, classes: int) -> "Network":
        """An untrained network for the ids of this model's tokenizer."""

    def array_scorer(self, weights: Weights) -> Scorer | None:
        """A way to score without torch, for a model that has one."""
        return None
