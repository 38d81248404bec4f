"""Which rows go together. Every plan is a pure function, so all workers agree on it without talking."""

import numpy as np

BATCHES_SORTED_TOGETHER = 64


def epoch_batches(lengths: np.ndarray, batch_size: int, seed: int, epoch: int) -> list[np.ndarray]:
    """Every row once, in random batches of like length."""
    random = np.random.default_rng([seed, epoch])
    shuffled = random.permutation(len(lengths))
    pool = np.arange(len(lengths)) // (batch_size * BATCHES_SORTED_TOGETHER)
    ordered = shuffled[np.lexsort((lengths[shuffled], pool))]
    batches = np.split(ordered, range(batch_size, len(ordered), batch_size))
    return [batches[i] for i in random.permutation(len(batches))]


def scoring_batches(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Every row once, longest first, in batches that hold at most `tokens` with their padding."""
    ordered = np.argsort(-lengths, kind="stable")
    batches, start = [], 0
    while start < len(ordered):
        rows = max(1, tokens // max(1, lengths[ordered[start]]))
        batches.append(ordered[start : start + rows])
        start += rows
    return batches
