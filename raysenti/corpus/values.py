"""What people write in a cell for stars, a label or a split."""

import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import pyarrow as pa

LABELS = ("negative", "neutral", "positive")
NEGATIVE, NEUTRAL, POSITIVE = range(3)
SPLITS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(3)
MISSING = -1
JSON_TEXT = pa.json_(pa.large_string())
"""Lists and objects from JSON, whose shape may change from row to row."""

_BLANKS = {
    "",
    "-",
    "--",
    "?",
    "n/a",
    "#n/a",
    "na",
    "nan",
    "null",
    "none",
    "nil",
    "unrated",
    "not rated",
    "no rating",
}
_BLANKS |= {"unsup", "unsupervised", "unlabelled", "unlabeled", "unknown", "\\n", "<na>"}
LABEL_WORDS = {
    word: label
    for label, words in enumerate(
        ["negative neg bad false rotten", "neutral neu neut mixed", "positive pos good true fresh"]
    )
    for word in words.split()
}
SPLIT_WORDS = {
    word: split
    for split, words in enumerate(["train training", "dev development val valid validation", "test testing holdout"])
    for word in words.split()
}

_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?"
_RATING = re.compile(
    rf"(?:rated |rating:? ?)?({_NUMBER}) ?(?:stars?|★|\*)? ?(?:(?:/|out of|of) ?([1-9]\d*(?:[.,]0*)?))? ?(?:stars?)?"
)
_DRAWN_STARS = re.compile(r"([★⭐]*)(1⁄2)?(☆*)")


def keyword(cell: str | None) -> str | None:
    """The cell as it is compared, or None if it says that there is no value."""
    word = " ".join(unicodedata.normalize("NFKC", cell or "").casefold().split()).rstrip(".")
    return None if word in _BLANKS else word


def number(word: str) -> float | None:
    return float(word.replace(",", ".")) if re.fullmatch(_NUMBER, word) else None


def parse_rating(cell: str | None) -> tuple[float | None, float | None]:
    """The stars, and out of how many if the cell says so. Raises ValueError if it is no rating."""
    word = keyword(cell)
    if word is None:
        return None, None
    if drawn := _DRAWN_STARS.fullmatch(word.replace("\ufe0f", "")):
        stars = len(drawn[1]) + bool(drawn[2]) / 2
        return stars, len(drawn[1]) + bool(drawn[2]) + len(drawn[3]) if drawn[3] else None
    if written := _RATING.fullmatch(word):
        return number(written[1]), number(written[2] or "")
    raise ValueError(f"{(cell or '')[:40]!r} is not a rating")


def for_each_distinct(column: pa.ChunkedArray, convert: Callable[[Any], Any], to: pa.DataType) -> pa.Array:
    """Convert in Python, once for each different value."""
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return pa.array([convert(value) for value in coded.dictionary.to_pylist()], to).take(coded.indices)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        cells = [None if cell is None else to_json(cell) for cell in column.to_pylist()]
        return pa.chunked_array([cells], pa.large_string())
    return column.cast(pa.large_string())


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
