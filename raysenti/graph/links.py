"""From a graph's triples to the distinct ones that TransE learns from, and those that test it."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from raysenti.graph.names import UNKNOWN, Names

MOST_HELD_OUT, HELD_OUT_SHARE = 1000, 0.05


def distinct_links(triples: Iterable[pa.Table], names: Names) -> np.ndarray:
    """The ids of the triples whose three parts are all known."""
    shape, keys = (len(names.entities), len(names.relations), len(names.entities)), [np.zeros(0, np.int64)]
    for ids in map(names.ids, triples):
        if len(known := ids[(ids != UNKNOWN).all(axis=1)]):
            keys.append(np.unique(np.ravel_multi_index(tuple(known.T), shape)))
    return np.column_stack(np.unravel_index(np.unique(np.concatenate(keys)), np.maximum(shape, 1)))


def split_links(links: np.ndarray, seed: int, shuffled: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Train, dev and test. Only train is ever `shuffled`, so the others show what that destroys."""
    random, held_out = np.random.default_rng(seed), max(1, min(MOST_HELD_OUT, int(len(links) * HELD_OUT_SHARE)))
    test, dev, train = np.split(random.permutation(links), [held_out, 2 * held_out])
    if shuffled:
        random.shuffle(train[:, 2])
    return train, dev, test
