"""A linear classifier over hashed word n-grams, weighted by naive-Bayes ratios (Wang and Manning, 2012).

This half needs no torch. The half that trains is `ngram_network`.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field, PositiveFloat, PositiveInt

from raysenti.mapping import Mapper
from raysenti.models.base import Model, Scorer, Weights
from raysenti.models.settings import Share
from raysenti.text.ngrams import Ngrams, commonest_buckets, read_buckets
from raysenti.text.ragged import Ragged, compiled
from raysenti.text.words import Cleaning

if TYPE_CHECKING:
    from raysenti.models.network import Network


class Ngram(Model):
    space: ClassVar = {"lr": "0.1..3", "smoothing": "0.2..5"}
    shapes_tokens = frozenset({"summary", "stem", "min_count", "longest_ngram", "features"})
    is_heavy = False  # exchanging a step's gradients takes longer than computing them
    breadth = 256

    lr: PositiveFloat = 0.7
    batch_size: PositiveInt | Literal["auto"] = 1024
    epochs: PositiveInt = 2
    balance: Share = 0.15
    longest_ngram: int = Field(3, ge=1, le=5)
    features: PositiveInt = 2_000_000
    min_count: PositiveInt = 2
    smoothing: PositiveFloat = 1.0
    stem: bool = False

    def fit_tokenizer(self, batches: Iterable[pa.Table], mapper: Mapper) -> Ngrams:
        cleaning, longest = Cleaning(stem=self.stem), self.longest_ngram
        buckets = commonest_buckets(batches, mapper, cleaning, longest, self.features, self.min_count)
        return Ngrams(buckets, cleaning, longest)

    def load_tokenizer(self, folder: Path) -> Ngrams:
        return Ngrams(read_buckets(folder), Cleaning(stem=self.stem), self.longest_ngram)

    def network(self, tokenizer: Ngrams, classes: int) -> "Network":
        from raysenti.models.ngram_network import NgramNetwork

        return NgramNetwork(self, len(tokenizer), classes)

    def array_scorer(self, weights: Weights) -> Scorer:
        table = weights["weight"] * weights["ratios"]

        def score(tokens: Ragged) -> np.ndarray:
            sums = sum_rows(table, tokens.values, tokens.offsets)
            return sums * length_scale(tokens) + weights["bias"]

        return score


def length_scale(tokens: Ragged) -> np.ndarray:
    """Without it, a long review would always be surer than a short one."""
    return (tokens.lengths[:, None].astype(np.float32) + 50) ** -0.5


@compiled
def sum_rows(table: np.ndarray, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each review, the sum of the table's rows at its ids."""
    sums = np.empty((len(offsets) - 1, table.shape[1]), np.float32)
    for review in range(len(sums)):
        for column in range(table.shape[1]):
            total = np.float32(0)
            for row in ids[offsets[review] : offsets[review + 1]]:
                total += table[np.uint32(row), column]
            sums[review, column] = total
    return sums


@compiled
def add_to_rows(table: np.ndarray, ids: np.ndarray, offsets: np.ndarray, amounts: np.ndarray) -> None:
    """The transpose of `sum_rows`: each review adds its amounts to the table's rows at its ids."""
    for review in range(len(amounts)):
        for column in range(table.shape[1]):
            amount = amounts[review, column]
            for row in ids[offsets[review] : offsets[review + 1]]:
                table[np.uint32(row), column] += amount
