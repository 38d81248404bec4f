"""Hashes that are the same on every machine. Stored runs and splits depend on their exact values."""

import numpy as np
import pyarrow as pa

from raysenti.text.ragged import Ragged, compiled
from raysenti.text.words import Cleaning, Words, split_words

FNV_OFFSET, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> np.ndarray:
    data = Ragged.from_strings(strings)
    return _fnv1a(data.values, data.offsets)


def fingerprints(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Equal for plain texts that differ only in case, spacing or punctuation."""
    return fingerprints_and_lengths(texts)[0]


def fingerprints_and_lengths(texts: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The lengths are in words."""
    spellings, offsets = split_words(texts, Cleaning(punctuation=False))
    prints = _fnv1a(spellings.values, spellings.offsets[offsets])
    wordless = np.flatnonzero(np.diff(offsets) == 0)
    prints[wordless] = hash_strings(texts.take(wordless))  # ":)" is no copy of ":("
    return prints, np.diff(offsets).astype(np.int32)


def uniform(hashes: np.ndarray, seed: int) -> np.ndarray:
    """A number in [0, 1) for each hash, by SplitMix64's finaliser."""
    mixed = hashes + np.array([seed + 1], np.uint64) * GOLDEN_RATIO
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB
    return ((mixed ^ (mixed >> 31)) >> 11) / 2**53


def ngram_buckets(words: Words, longest: int, bits: int) -> Ragged:
    """The distinct buckets, out of 2**bits, that each text's runs of 1 to `longest` words fall in."""
    hashes = _fnv1a(words.spellings.values, words.spellings.offsets)
    return Ragged(*_distinct_buckets(hashes, words.offsets, longest, bits))


@compiled
def _fnv1a(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        value = FNV_OFFSET
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            value = (value ^ data[at]) * FNV_PRIME
        hashes[row] = value
    return hashes


@compiled
def _distinct_buckets(hashes: np.ndarray, bounds: np.ndarray, longest: int, bits: int) -> tuple[np.ndarray, np.ndarray]:
    buckets = np.empty(len(hashes) * longest + 1, np.int32)
    offsets = np.zeros(len(bounds), np.int64)
    seen = np.zeros((1 << bits) // 8, np.uint8)  # a bit a bucket, to stay in the CPU's cache
    size = 0
    for text in range(len(bounds) - 1):
        start, stop = bounds[text], bounds[text + 1]
        for first in range(start, stop):
            value = np.uint64(0)
            for word in range(first, min(first + longest, stop)):
                value = (value ^ (value >> np.uint64(32)) ^ hashes[np.uint64(word)]) * GOLDEN_RATIO
                bucket = value >> np.uint64(64 - bits)
                byte, bit = bucket >> np.uint64(3), np.uint8(1 << (bucket & np.uint64(7)))
                buckets[np.uint64(size)] = bucket
                size += (seen[byte] & bit) == 0
                seen[byte] |= bit
        offsets[text + 1] = size
        for bucket in buckets[offsets[text] : size]:
            seen[np.uint64(bucket >> 3)] = 0
    return buckets[:size], offsets
