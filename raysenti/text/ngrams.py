"""Ids for the hashed word n-grams that are common enough in the training rows to learn from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from raysenti.mapping import Mapper
from raysenti.text.hashing import ngram_buckets
from raysenti.text.ragged import Ragged, compiled
from raysenti.text.words import Cleaning, split_words

BITS = 24
FILE = "ngram_buckets.npy"


@dataclass(frozen=True)
class Ngrams:
    buckets: np.ndarray
    """The hash bucket of each id."""
    cleaning: Cleaning
    longest: int

    def __len__(self) -> int:
        return len(self.buckets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ngrams, (self.buckets, self.cleaning, self.longest)  # a worker rebuilds the large index

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Ragged:
        found = ngram_buckets(split_words(texts, self.cleaning), self.longest, BITS)
        return Ragged(*_known_ids(found.values, found.offsets, self._id_of_bucket))

    def save(self, folder: Path) -> None:
        np.save(folder / FILE, self.buckets)

    @cached_property
    def _id_of_bucket(self) -> np.ndarray:
        ids = np.full(1 << BITS, -1, np.int32)
        ids[self.buckets] = np.arange(len(self), dtype=np.int32)
        return ids


def read_buckets(folder: Path) -> np.ndarray:
    return np.load(folder / FILE)


def commonest_buckets(
    batches: Iterable[pa.Table], mapper: Mapper, cleaning: Cleaning, longest: int, most: int, min_count: int
) -> np.ndarray:
    reviews = np.zeros(1 << BITS, np.uint16)
    for found in mapper(partial(_buckets, cleaning=cleaning, longest=longest), batches):
        for chunk in found["bucket"].chunks:
            _count(chunk.to_numpy(), reviews)
    common = np.flatnonzero(reviews >= min_count)
    if len(common) > most:
        common = np.sort(common[np.argsort(reviews[common], kind="stable")[-most:]])
    return common.astype(np.int32)


def _buckets(batch: pa.Table, cleaning: Cleaning, longest: int) -> pa.Table:
    return pa.table({"bucket": ngram_buckets(split_words(batch["text"], cleaning), longest, BITS).values})


@compiled
def _count(buckets: np.ndarray, counts: np.ndarray) -> None:
    for bucket in buckets:
        counts[np.uint32(bucket)] += counts[np.uint32(bucket)] < 0xFFFF


@compiled
def _known_ids(buckets: np.ndarray, bounds: np.ndarray, id_of_bucket: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ids = np.empty(len(buckets), np.int32)
    for at in range(len(buckets)):  # a loop of its own lets the cache misses overlap
        ids[at] = id_of_bucket[np.uint32(buckets[at])]
    offsets = np.zeros(len(bounds), np.int64)
    size = np.uint64(0)
    for text in range(len(bounds) - 1):
        for found in ids[bounds[text] : bounds[text + 1]]:
            ids[size] = found
            size += np.uint64(found >= 0)
        offsets[text + 1] = size
    return ids[:size], offsets
