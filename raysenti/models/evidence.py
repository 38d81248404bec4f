"""What the training rows' counts say of the n-grams that end at each word, as an input beside its embedding."""

import numpy as np
import torch
from torch import nn

from raysenti.text.hashing import GOLDEN_RATIO
from raysenti.text.ragged import Ragged, compiled

LARGEST_COUNT = 60_000
"""Counts are kept in float16. The commonest n-grams are scaled down to fit, which keeps their ratios."""


class Evidence(nn.Module):
    def __init__(self, longest: int, bits: int, classes: int, width: int) -> None:
        super().__init__()
        self.longest, self.bits = longest, bits
        # Parameters, as DDP resends a buffer at every step.
        self.counts = nn.Parameter(torch.zeros(1 << bits, classes, dtype=torch.float16), requires_grad=False)
        self.class_sizes = nn.Parameter(torch.ones(classes), requires_grad=False)
        self.project = nn.Linear(longest * classes, width, bias=False)
        nn.init.normal_(self.project.weight, std=0.1)

    def count(self, tokens: Ragged, labels: np.ndarray) -> None:
        """In how many reviews of each class an n-gram occurs. A row labelled -1 is left out."""
        counts = np.zeros(self.counts.shape, np.float32)
        _count(counts, tokens.values, tokens.offsets, labels, self.longest, self.bits)
        table = torch.from_numpy(counts)
        self.class_sizes.copy_(table.sum(dim=0) / table.sum(dim=0).mean())
        self.counts.copy_(table / (table.amax(dim=1, keepdim=True) / LARGEST_COUNT).clamp(min=1))

    def buckets(self, ids: np.ndarray) -> np.ndarray:
        """`ids` are (time, review)."""
        return _buckets(ids, self.longest, self.bits)

    def forward(self, buckets: torch.Tensor, labels: torch.Tensor | None) -> torch.Tensor:
        """A training review, known by its label, must not be evidence for itself."""
        counts = nn.functional.embedding(buckets, self.counts).float()
        if labels is not None:
            counts = (counts - nn.functional.one_hot(labels, len(self.class_sizes))[:, None]).clamp(min=0)
        odds = (counts / self.class_sizes + 1).log()
        return self.project((odds - odds.mean(dim=-1, keepdim=True)).flatten(2))


@compiled
def _buckets(ids: np.ndarray, longest: int, bits: int) -> np.ndarray:
    buckets = np.empty((*ids.shape, longest), np.int64)
    for time in range(ids.shape[0]):
        for review in range(ids.shape[1]):
            mixed = np.uint64(0)
            for back in range(longest):
                word = ids[time - back, review] if back <= time else 0
                mixed = ((mixed ^ (mixed >> np.uint64(32))) + np.uint64(word + 1)) * GOLDEN_RATIO
                buckets[time, review, back] = mixed >> np.uint64(64 - bits)
    return buckets


@compiled
def _count(
    counts: np.ndarray, ids: np.ndarray, offsets: np.ndarray, labels: np.ndarray, longest: int, bits: int
) -> None:
    last_seen_in = np.full(len(counts), -1, np.int32)
    for review in np.flatnonzero(labels >= 0):
        for bucket in _buckets(ids[offsets[review] : offsets[review + 1]].reshape(-1, 1), longest, bits).ravel():
            if last_seen_in[bucket] != review:
                last_seen_in[bucket] = review
                counts[bucket, labels[review]] += 1
