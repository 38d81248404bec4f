from itertools import chain

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from raysenti.batches import epoch_batches, scoring_batches
from raysenti.mapping import MOST_BYTES_A_ROW, map_here, rebatched

lengths = st.lists(st.integers(0, 500), min_size=1, max_size=300).map(np.array)


@given(lengths, st.integers(1, 40), st.integers(0, 9))
def test_an_epoch_has_every_row_once_and_depends_only_on_its_arguments(lengths, size, seed):
    batches = epoch_batches(lengths, size, seed, epoch=1)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert sum(len(batch) != size for batch in batches) <= 1
    assert all(map(np.array_equal, batches, epoch_batches(lengths, size, seed, epoch=1), strict=True))


def test_batches_have_little_padding_and_differ_between_epochs():
    lengths = np.random.default_rng(0).integers(10, 300, 20_000)
    first, second = (epoch_batches(lengths, 64, seed=0, epoch=epoch) for epoch in (1, 2))
    assert sum(lengths[batch].max() * len(batch) for batch in first) < 1.05 * lengths.sum()
    assert not {frozenset(batch) for batch in first} & {frozenset(batch) for batch in second}


@given(lengths, st.integers(1, 2000))
def test_scoring_has_every_row_once_within_the_token_limit(lengths, tokens):
    batches = scoring_batches(lengths, tokens)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(len(batch) == 1 or lengths[batch].max() * len(batch) <= tokens for batch in batches)


@given(st.lists(st.integers(0, 30), max_size=12), st.integers(1, 20))
def test_rebatching_and_mapping_keep_every_row_in_order(sizes, rows):
    parts = np.split(np.arange(sum(sizes)), np.cumsum(sizes, dtype=int))
    tables = list(map_here(lambda table: table, rebatched((pa.table({"n": part}) for part in parts), rows)))
    assert [n for table in tables for n in table["n"].to_pylist()] == list(range(sum(sizes)))
    assert all(len(table) == rows for table in tables[:-1])


@given(st.lists(st.lists(st.integers(0, 40_000), max_size=8), max_size=8))
def test_long_rows_come_in_smaller_batches(parts):
    given = [pa.table({"text": pa.array(["x" * size for size in sizes], pa.string())}) for sizes in parts]
    tables = list(rebatched(given, 16))
    assert [len(text) for table in tables for text in table["text"].to_pylist()] == list(chain(*parts))
    assert all(len(table) < 16 or table.nbytes < 2 * 16 * MOST_BYTES_A_ROW for table in tables)


def test_the_rows_of_many_small_tables_are_joined():
    assert [table["n"].num_chunks for table in rebatched(pa.table({"n": [n]}) for n in range(3000))] == [1, 1]
