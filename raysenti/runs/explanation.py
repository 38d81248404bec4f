"""Which words mattered: what a model's answer loses when they are left out. It asks nothing of the model but scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import logsumexp

from raysenti.storage import Json
from raysenti.text.spans import Span, without, word_spans

WORDS = pa.list_(pa.struct({"word": pa.string(), "start": pa.int64(), "end": pa.int64(), "weight": pa.float64()}))
MOST_WORDS = 12
BRANCHES = 4
CHARACTERS_AT_ONCE = 1 << 20

Logits = Callable[[Sequence[int], Sequence[str]], np.ndarray]
"""For changed texts, and the row of the review that each came from."""


class Stretch(NamedTuple):
    row: int
    words: Sequence[Span]

    def split(self, parts: int) -> list[Stretch]:
        bounds = np.linspace(0, len(self.words), min(parts, len(self.words)) + 1).astype(int)
        return [Stretch(self.row, self.words[start:end]) for start, end in pairwise(bounds)]


def explanations(texts: Sequence[str], original: np.ndarray, logits: Logits, breadth: int) -> list[list[Json]]:
    """Each text is cut into `breadth` stretches, and those that matter most are cut again, down to single words."""
    predicted = original.argmax(axis=1)
    odds = _log_odds(original, predicted)
    found: list[list[Json]] = [[] for _ in texts]
    stretches = [part for row, text in enumerate(texts) for part in Stretch(row, word_spans(text)).split(breadth)]
    while stretches:
        rows = [each.row for each in stretches]
        changed = np.concatenate([logits(*batch) for batch in _left_out(stretches, texts)])
        weights = odds[rows] - _log_odds(changed, predicted[rows])
        room, narrower = [breadth // BRANCHES] * len(texts), []
        for weight, (row, words) in sorted(zip(weights, stretches, strict=True), key=lambda pair: -abs(pair[0])):
            if len(words) == 1:
                found[row].append(weighted(texts[row], words[0], weight))
            elif room[row]:
                room[row] -= 1
                narrower += Stretch(row, words).split(BRANCHES)
        stretches = narrower
    return [sorted(filter(lambda word: word["weight"], words), key=_by_size)[:MOST_WORDS] for words in found]


def weighted(text: str, span: Span, weight: float) -> Json:
    return {"word": text[span[0] : span[1]], "start": span[0], "end": span[1], "weight": round(float(weight), 4)}


def pieces(text: str, words: Iterable[Json], longest: int) -> Iterator[tuple[str, float]]:
    """For those who colour it: the text in pieces, each with its weight as a share of the largest. A plain piece
    loses its middle beyond `longest` characters."""

    def plain(piece: str) -> tuple[str, float]:
        return piece if len(piece) <= longest else f"{piece[: longest // 2]} […] {piece[-longest // 2 :]}", 0

    ordered, at = sorted(words, key=lambda word: word["start"]), 0
    largest = max((abs(word["weight"]) for word in ordered), default=0) or 1
    for word in ordered:
        yield plain(text[at : word["start"]])
        yield word["word"], word["weight"] / largest
        at = word["end"]
    yield plain(text[at:])


def _by_size(word: Json) -> float:
    return -abs(word["weight"])


def _left_out(stretches: Sequence[Stretch], texts: Sequence[str]) -> Iterator[tuple[list[int], list[str]]]:
    sizes = np.cumsum([len(texts[each.row]) for each in stretches]) // CHARACTERS_AT_ONCE
    for start, end in pairwise([0, *np.flatnonzero(np.diff(sizes)) + 1, len(stretches)]):
        batch = stretches[start:end]
        yield [row for row, _ in batch], [without(texts[row], words[0][0], words[-1][1]) for row, words in batch]


def _log_odds(logits: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Unlike a probability, they still move when the model is sure."""
    is_own = np.arange(logits.shape[1]) == classes[:, None]
    return logits[is_own] - logsumexp(np.where(is_own, -np.inf, logits), axis=1)
