"""Word ids for the recurrent models."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.mapping import Mapper
from raysenti.text.ragged import Ragged
from raysenti.text.words import Cleaning, split_words

PAD, UNKNOWN, START, END, SENTENCE_END = range(5)
SPECIAL_WORDS = ["<pad>", "<unknown>", "<start>", "<end>"]
SENTENCE_MARKS = [".", "!", "?"]
"""They take the ids from SENTENCE_END on, whether or not the training rows use them."""
FILE = "vocabulary.json"
MERGE_COUNTS_EVERY = 32


@dataclass(frozen=True)
class Vocabulary:
    words: pa.Array
    cleaning: Cleaning
    head: int
    tail: int
    """A longer text keeps this many words of its beginning and of its end."""

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Ragged:
        spellings, offsets = split_words(texts, self.cleaning)
        ids = pc.index_in(spellings.to_strings(), self.words).fill_null(UNKNOWN).to_numpy()
        lengths = np.diff(offsets)
        position = np.arange(len(ids)) - np.repeat(offsets[:-1], lengths)
        kept = (position < self.head) | (position >= np.repeat(lengths - self.tail, lengths))
        cut = Ragged.from_lengths(ids[kept], lengths.clip(max=self.head + self.tail))
        edges = np.column_stack([cut.offsets[:-1], cut.offsets[1:]]).ravel()
        return Ragged.from_lengths(np.insert(cut.values, edges, np.tile([START, END], len(cut))), cut.lengths + 2)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(self.words.to_pylist()), encoding="utf-8")


def read_words(folder: Path) -> pa.Array:
    return pa.array(json.loads((folder / FILE).read_bytes()), pa.large_string())


def commonest_words(
    batches: Iterable[pa.Table], mapper: Mapper, cleaning: Cleaning, most: int, min_count: int
) -> pa.Array:
    counts: list[pa.Table] = []
    for partial_counts in mapper(partial(_count_words, cleaning=cleaning), batches):
        counts.append(partial_counts)
        if len(counts) == MERGE_COUNTS_EVERY:
            counts = [_merged(counts)]
    reserved = pa.array(SPECIAL_WORDS + SENTENCE_MARKS, pa.large_string())
    if not counts:
        return reserved
    common = _merged(counts).filter((pc.field("count") >= min_count) & ~pc.field("word").isin(reserved))
    ranked = common.sort_by([("count", "descending"), ("word", "ascending")])
    return pa.concat_arrays([reserved, *ranked["word"][:most].chunks])


def _count_words(batch: pa.Table, cleaning: Cleaning) -> pa.Table:
    counts = split_words(batch["text"], cleaning).spellings.to_strings().value_counts()
    return pa.table(counts.flatten(), names=["word", "count"])


def _merged(counts: list[pa.Table]) -> pa.Table:
    summed = pa.concat_tables(counts).group_by("word").aggregate([("count", "sum")])
    return summed.rename_columns({"count_sum": "count"})
