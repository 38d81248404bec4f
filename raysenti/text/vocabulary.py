"""Word ids for the recurrent models."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.mapping import Mapper
from raysenti.text.counts import merged_counts
from raysenti.text.ragged import Ragged
from raysenti.text.words import Cleaning, split_words

PAD, UNKNOWN, START, END, SENTENCE_END = range(5)
SPECIAL_WORDS = ["<pad>", "<unknown>", "<start>", "<end>"]
SENTENCE_MARKS = [".", "!", "?"]
"""They take the ids from SENTENCE_END on, whether or not the training rows use them."""
FILE = "vocabulary.json"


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
        return Ragged(ids, offsets).ends(self.head, self.tail).between([START], [END])

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(self.words.to_pylist()), encoding="utf-8")


def read_words(folder: Path) -> pa.Array:
    return pa.array(json.loads((folder / FILE).read_bytes()), pa.large_string())


def commonest_words(
    batches: Iterable[pa.Table], mapper: Mapper, cleaning: Cleaning, most: int, min_count: int
) -> pa.Array:
    none = pa.schema({"word": pa.large_string(), "count": pa.int64()}).empty_table()
    counts = merged_counts(chain([none], mapper(partial(_count_words, cleaning=cleaning), batches)), ["word"])
    reserved = pa.array(SPECIAL_WORDS + SENTENCE_MARKS, pa.large_string())
    common = counts.filter((pc.field("count") >= min_count) & ~pc.field("word").isin(reserved))
    ranked = common.sort_by([("count", "descending"), ("word", "ascending")])
    return pa.concat_arrays([reserved, *ranked["word"][:most].chunks])


def _count_words(batch: pa.Table, cleaning: Cleaning) -> pa.Table:
    counts = split_words(batch["text"], cleaning).spellings.to_strings().value_counts()
    return pa.table(counts.flatten(), names=["word", "count"])
