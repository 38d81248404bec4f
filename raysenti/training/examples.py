"""What is trained on. A tokenised corpus is written once, and then memory-mapped by whoever trains on it."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from raysenti.mapping import Mapper
from raysenti.models.base import Weights
from raysenti.text.ragged import Ragged
from raysenti.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Examples:
    tokens: Ragged
    labels: np.ndarray
    """Each row's class, from 0."""
    rows: dict[str, np.ndarray]
    """The rows of each split."""
    tokenizer: Tokenizer
    classes: int
    pretrained: Weights = field(default_factory=dict)

    def labels_of(self, split: str) -> np.ndarray:
        return self.labels[self.rows[split]]

    @property
    def class_sizes(self) -> np.ndarray:
        """In train."""
        return np.bincount(self.labels_of("train"), minlength=self.classes)


@dataclass(frozen=True)
class Links:
    """A graph's distinct triples, as rows of subject, relation and object ids."""

    train: np.ndarray
    dev: np.ndarray
    test: np.ndarray
    entities: int
    relations: int


def tokenise(batches: Iterable[pa.Table], tokenizer: Tokenizer, mapper: Mapper, file: Path) -> Ragged:
    lengths = []
    with file.open("wb") as cache:
        for batch in mapper(partial(_encoded, tokenizer=tokenizer), batches):
            tokens = Ragged.from_lists(batch["ids"])
            cache.write(tokens.values.data)
            lengths.append(tokens.lengths)
        cache.write(bytes(4))  # an empty file cannot be mapped
    # Windows cannot delete a file that is mapped.
    ids = np.fromfile(file, np.int32) if sys.platform == "win32" else np.asarray(np.memmap(file, np.int32, "r"))
    return Ragged.from_lengths(ids[:-1], np.concatenate(lengths))


def _encoded(batch: pa.Table, tokenizer: Tokenizer) -> pa.Table:
    return pa.table({"ids": tokenizer.encode(batch["text"]).to_lists()})
