"""Cutting plain text into words, in one compiled pass over Arrow's bytes."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import Stemmer

from raysenti.text.ragged import Ragged, compiled

SEPARATES, JOINS, STANDS_ALONE, VANISHES = range(4)
APOSTROPHES = "'’‘`´\x92"
VARIATION_SELECTORS = "\ufe0e\ufe0f"
UNSPACED_SCRIPTS = range(0x3040, 0xA000)  # kana and Chinese characters
TABLE_SIZE = 0x20000  # two planes: every living script, and emoji


@dataclass(frozen=True)
class Cleaning:
    fold_case: bool = True
    punctuation: bool = True
    """Each mark is a word."""
    symbols: bool = True
    """Each emoji or other pictograph is a word."""
    contractions: bool = True
    """Apostrophes vanish, so that "didn't" and "didnt" are one word."""
    stem: bool = False


class Words(NamedTuple):
    spellings: Ragged
    """The bytes of each word."""
    offsets: np.ndarray
    """Where each text's words begin."""


def split_words(texts: pa.Array | pa.ChunkedArray, cleaning: Cleaning) -> Words:
    data = Ragged.from_strings(texts)
    letters, word_offsets, text_offsets = _scan(data.values, data.offsets, *_character_tables(cleaning))
    spellings = Ragged(letters, word_offsets)
    return Words(_stemmed(spellings) if cleaning.stem else spellings, text_offsets)


def _stemmed(spellings: Ragged) -> Ragged:
    words = spellings.to_strings().dictionary_encode()
    stems = Stemmer.Stemmer("english").stemWords(words.dictionary.to_pylist())
    return Ragged.from_strings(pa.array(stems, pa.large_string()).take(words.indices))


@cache
def _character_tables(cleaning: Cleaning) -> tuple[np.ndarray, np.ndarray]:
    """For each code point, what it does to a word, and the code point written in its place."""
    category = _categories()
    family = category.astype("U1")
    role = np.full(TABLE_SIZE, SEPARATES, np.uint8)
    if cleaning.punctuation:
        role[np.isin(family, ["P", "S"])] = STANDS_ALONE
    role[category == "So"] = STANDS_ALONE if cleaning.symbols else SEPARATES
    role[np.isin(family, ["L", "N", "M"])] = JOINS
    role[UNSPACED_SCRIPTS] = np.where(role[UNSPACED_SCRIPTS] == JOINS, STANDS_ALONE, role[UNSPACED_SCRIPTS])
    role[[ord(mark) for mark in VARIATION_SELECTORS + (APOSTROPHES if cleaning.contractions else "")]] = VANISHES

    written = np.arange(TABLE_SIZE, dtype=np.uint32)
    if cleaning.fold_case:
        capitals = np.flatnonzero(np.isin(category, ["Lu", "Lt"]))
        written[capitals] = [ord(chr(capital).lower()[0]) for capital in capitals]
    return role, written


@cache
def _categories() -> np.ndarray:
    return np.array([unicodedata.category(chr(code)) for code in range(TABLE_SIZE)], "U2")


@compiled
def _scan(
    data: np.ndarray, bounds: np.ndarray, roles: np.ndarray, written: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    letters = np.empty(len(data) * 3 // 2 + 4, np.uint8)  # a small letter can be a byte longer than its capital
    word_starts = np.empty(len(data) + 2, np.int64)
    text_starts = np.empty(len(bounds), np.int64)
    # Unsigned indices spare Numba its check for negative ones, a third of this loop's time.
    size, words, one = np.uint64(0), np.uint64(0), np.uint64(1)
    for text in range(len(bounds) - 1):
        text_starts[text] = words
        at, end, in_word = np.uint64(bounds[text]), np.uint64(bounds[text + 1]), False
        while at < end:
            code = np.uint64(data[at])
            if code < 0x80:
                at += one
            else:
                code, at = _decode(data, at)
            role = roles[code] if code < TABLE_SIZE else STANDS_ALONE
            if role == VANISHES:
                continue
            # Word ends are unpredictable, so everything is written and only the counters depend on the role.
            word_starts[words] = size
            words += np.uint64((role == STANDS_ALONE) | ((role == JOINS) & (not in_word)))
            in_word = role == JOINS
            if code < 0x80:
                letters[size] = written[code]
                size += np.uint64(role != SEPARATES)
            elif role != SEPARATES:
                size = _encode(np.uint64(written[code]) if code < TABLE_SIZE else code, letters, size)
    text_starts[-1] = words
    word_starts[words] = size
    return letters[:size], word_starts[: words + one], text_starts


@compiled
def _decode(data: np.ndarray, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point of the UTF-8 sequence at `at`, and where the next begins."""
    first = np.int64(data[at])
    length = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    code = first & (0x7F >> length)
    for following in range(1, length):
        code = (code << 6) | (data[np.int64(at) + following] & 0x3F)
    return np.uint64(code), at + np.uint64(length)


@compiled
def _encode(code_point: np.uint64, letters: np.ndarray, at: np.uint64) -> np.uint64:
    code, start = np.int64(code_point), np.int64(at)
    length = 1 if code < 0x80 else 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for following in range(length - 1, 0, -1):
        letters[start + following] = 0x80 | (code & 0x3F)
        code >>= 6
    letters[start] = code if length == 1 else code | ((0xFF00 >> length) & 0xFF)
    return np.uint64(start + length)
