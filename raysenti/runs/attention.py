"""The weight that an attention model gives to each word of a review."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from raysenti.batches import scoring_batches
from raysenti.runs.explanation import weighted
from raysenti.storage import Json
from raysenti.text.markup import Cleaner
from raysenti.text.ragged import Ragged
from raysenti.text.spans import word_spans
from raysenti.text.vocabulary import Vocabulary
from raysenti.text.words import split_words


@torch.inference_mode()
def attention(
    network: Any, vocabulary: Vocabulary, read: pa.ChunkedArray, texts: Sequence[str], clean: Cleaner
) -> list[list[Json]]:
    """`read` is what the model reads of each of the `texts`: the same but cleaned, perhaps after a summary."""
    tokens, found = vocabulary.encode(read), {}
    places = Ragged.counting(np.diff(split_words(read, vocabulary.cleaning).offsets))
    kept = places.ends(vocabulary.head, vocabulary.tail)
    for rows in scoring_batches(tokens.lengths, network.tokens_at_once):
        batch = tokens.take(rows)
        for row, weights in zip(rows, np.split(network.attention(batch), batch.offsets[1:-1]), strict=True):
            of_tokens = np.zeros(places.offsets[row + 1] - places.offsets[row])
            of_tokens[kept.values[kept.offsets[row] : kept.offsets[row + 1]]] = weights[1:-1]
            found[row] = _of_words(texts[row], of_tokens, vocabulary, clean)
    return [found[row] for row in range(len(texts))]


def _of_words(text: str, of_tokens: np.ndarray, vocabulary: Vocabulary, clean: Cleaner) -> list[Json]:
    """Each word, and each gap between two, is tokenised alone, to count its tokens. They end where the text does."""
    spans = word_spans(text)
    parts = [text[start:end] for start, end in pairwise([0, *chain.from_iterable(spans), len(text)])]
    bounds = split_words(clean(pa.array(parts, pa.large_string())), vocabulary.cleaning).offsets
    sums = np.concatenate([[0], np.cumsum(of_tokens)])[(bounds + len(of_tokens) - bounds[-1]).clip(0)]
    return [weighted(text, span, weight) for span, weight in zip(spans, np.diff(sums)[1::2], strict=True) if weight]
