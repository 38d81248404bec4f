"""A pretrained encoder's own tokenizer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tokenizers import Encoding, Tokenizer

from raysenti.text.ragged import Ragged
from raysenti.text.stop_words import without_stop_words

FILES = CONFIG_FILE, TOKENIZER_FILE, _ = "config.json", "tokenizer.json", "tokenizer_config.json"
MOST_CHARACTERS_A_TOKEN = 16
"""On average, with room to spare. The middle of a very long review is cut out before it is tokenised."""


@dataclass(frozen=True)
class Subwords:
    files: dict[str, bytes]
    """The encoder's, in Hugging Face's format."""
    max_length: int
    tail_share: float
    drops_stop_words: bool

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    @property
    def config(self) -> dict[str, Any]:
        return json.loads(self.files[CONFIG_FILE])

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Ragged:
        cleaned, reach = (
            without_stop_words(texts) if self.drops_stop_words else texts,
            self.max_length * MOST_CHARACTERS_A_TOKEN,
        )
        whole = cleaned.fill_null("").to_pylist()
        pieces = self.pieces([text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}" for text in whole])
        return self.framed(ragged_of([piece.ids for piece in pieces]))

    def pieces(self, texts: list[str]) -> list[Encoding]:
        """Uncut, and without the special tokens."""
        return self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)

    def framed(self, rows: Ragged, filler: int | None = None) -> Ragged:
        """Cut to length, between the special tokens or else as many of `filler`."""
        first, last = self._frame if filler is None else ([filler] * len(ids) for ids in self._frame)
        room = self.max_length - len(first) - len(last)
        tail = int(room * self.tail_share)
        return rows.ends(room - tail, tail).between(first, last)

    def save(self, folder: Path) -> None:
        for name, contents in self.files.items():
            (folder / name).write_bytes(contents)

    def __reduce__(self) -> tuple[Any, ...]:
        return Subwords, (self.files, self.max_length, self.tail_share, self.drops_stop_words)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_buffer(self.files[TOKENIZER_FILE])
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a review is only text
        return tokenizer

    @cached_property
    def _frame(self) -> tuple[list[int], list[int]]:
        sample = self._tokenizer.encode("a")
        inside = np.flatnonzero(np.array(sample.special_tokens_mask) == 0)
        return sample.ids[: inside[0]], sample.ids[inside[-1] + 1 :]


def read_files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in FILES}


def ragged_of(rows: Sequence[Sequence[int]]) -> Ragged:
    return Ragged.from_lengths(np.fromiter(chain.from_iterable(rows), np.int32), np.array(list(map(len, rows)), int))
